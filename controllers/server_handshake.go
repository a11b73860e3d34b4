package controllers

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/toolquay/toolquay/api/identity"
	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/catalog"
	"github.com/toolquay/toolquay/internal/probe"
	"github.com/toolquay/toolquay/internal/workload"
)

const (
	maxHandshakes    = 32 // at once
	handshakeTimeout = 30 * time.Second
	// stdioHandshakeTimeout allows for npx or uvx, which download the server when it is first run.
	stdioHandshakeTimeout = 3 * time.Minute
	handshakeInterval     = 5 * time.Minute
	// pinnedHandshakeInterval is how soon the status names a changed tool. Gateways do not wait for it.
	pinnedHandshakeInterval = 15 * time.Second
	maxHandshakeBackoff     = 30 * time.Second
)

// handshake brings the latest handshake with one of the ready pods into the status.
func (r *serverReconciler) handshake(ctx context.Context, p *pass, ready []catalog.Pod) error {
	latest := r.handshakes.latest(ctx, p.server, p.revision, ready)
	p.lookAgainIn(latest.due.Sub(r.now()))
	status := &p.server.Status
	switch {
	case latest.answer != nil:
		status.Handshake, status.Revision = *latest.answer.DeepCopy(), p.revision
		return nil
	case p.verified() && latest.failures < 2: // one failure may be no more than a pod that just left
		return nil
	case latest.err != nil:
		status.Revision = ""
		return &notReady{kind: failing, reason: "HandshakeFailed", message: latest.err.Error()}
	default:
		return &notReady{kind: progressing, reason: "Handshaking", message: "waiting for the server to answer an MCP handshake"}
	}
}

// handshakes runs handshakes in the background, so that a slow server holds up no other's
// reconciliation, and remembers how each server's last one ended.
type handshakes struct {
	config   Config
	slots    *semaphore.Weighted
	finished chan event.TypedGenericEvent[client.ObjectKey]

	mu       sync.Mutex
	byServer map[client.ObjectKey]*attempts
}

// attempts are the handshakes with the pods of one revision.
type attempts struct {
	revision string
	pod      string             // the UID of the last one asked
	cancel   context.CancelFunc // set while one runs

	answer   *v1alpha1.Handshake
	err      error
	failures int // in a row
	due      time.Time
}

func newHandshakes(config Config) *handshakes {
	return &handshakes{
		config:   config,
		slots:    semaphore.NewWeighted(maxHandshakes),
		finished: make(chan event.TypedGenericEvent[client.ObjectKey]),
		byServer: map[client.ObjectKey]*attempts{},
	}
}

// source asks for a server to be reconciled when its handshake has ended.
func (h *handshakes) source() source.Source {
	return source.Channel(h.finished, handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, key client.ObjectKey) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: key}}
	}))
}

// latest returns what is known of a revision. It starts a handshake, which lasts no longer than
// ctx, if one is due or the pod that was last asked is gone.
func (h *handshakes) latest(ctx context.Context, server *v1alpha1.MCPServer, revision string, ready []catalog.Pod) attempts {
	key := client.ObjectKeyFromObject(server)
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.byServer[key]
	if state == nil || state.revision != revision {
		state.stop()
		state = &attempts{revision: revision}
		h.byServer[key] = state
	}
	if soon := h.config.Now().Add(pinnedHandshakeInterval); len(server.Spec.Pins) > 0 && state.due.After(soon) {
		state.due = soon
	}
	podRemains := slices.ContainsFunc(ready, func(pod catalog.Pod) bool { return pod.UID == state.pod })
	if state.cancel == nil && (!podRemains || !h.config.Now().Before(state.due)) {
		pod := ready[state.failures%len(ready)]
		timeout := handshakeTimeout
		if server.Spec.Transport == v1alpha1.TransportStdio {
			timeout = stdioHandshakeTimeout
		}
		state.pod = pod.UID
		ctx, state.cancel = context.WithCancel(ctx)
		go h.run(ctx, key, state, pod, timeout)
	}
	return *state
}

func (h *handshakes) forget(server client.ObjectKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.byServer[server].stop()
	delete(h.byServer, server)
}

func (a *attempts) stop() {
	if a != nil && a.cancel != nil {
		a.cancel()
	}
}

func (h *handshakes) run(ctx context.Context, server client.ObjectKey, state *attempts, pod catalog.Pod, timeout time.Duration) {
	answer, err := h.ask(ctx, workload.Ref(server), pod, timeout)

	h.mu.Lock()
	cancel := state.cancel
	defer cancel()
	state.cancel, state.err = nil, err
	if err == nil {
		state.answer, state.failures = &answer, 0
		state.due = h.config.Now().Add(handshakeInterval)
	} else {
		state.answer, state.failures = nil, state.failures+1
		state.due = h.config.Now().Add(min(time.Duration(state.failures)*time.Second, maxHandshakeBackoff))
	}
	h.mu.Unlock()

	select {
	case h.finished <- event.TypedGenericEvent[client.ObjectKey]{Object: server}:
	case <-ctx.Done():
	}
}

func (h *handshakes) ask(ctx context.Context, server catalog.Ref, pod catalog.Pod, timeout time.Duration) (v1alpha1.Handshake, error) {
	if err := h.slots.Acquire(ctx, 1); err != nil {
		return v1alpha1.Handshake{}, err
	}
	defer h.slots.Release(1)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	platform, err := h.config.Identity.Sign(h.config.Site.ServerURL(server), nil)
	if err != nil {
		return v1alpha1.Handshake{}, err
	}
	return probe.Handshake(ctx, "http://"+pod.Addr+pod.Path, http.Header{
		"Host":                  {pod.Host()},
		identity.HeaderIdentity: {platform},
	})
}
