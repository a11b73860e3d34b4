package gateway_test

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/authn/authntest"
	"github.com/toolquay/toolquay/services/gateway"
)

func TestFloodIsShedAndStarvesNobodyElse(t *testing.T) {
	r := newRig(t)
	everyone := v1alpha1.MCPServerSpec{Access: v1alpha1.Access{Tenants: []string{"*"}}}
	release := make(chan struct{})
	slow := newPod(t, holding(release))
	r.publish("notes", everyone, slow)
	r.publish("quick", everyone, newPod(t, answering(done)))
	g := r.start(func(c *gateway.Config) { c.MaxInFlight = 20 })
	from := func(tenant, server string) ask {
		key := r.Key(t, authntest.Grant{Tenant: tenant, Server: "team/" + server})
		return ask{as: key, path: "/servers/team/" + server + "/mcp", body: callTo("echo")}
	}

	flood := from("loud", "notes")
	for range 10 {
		g.begin(flood)
	}
	shed := g.do(flood).expect(503, "overloaded")
	equal(t, "Retry-After", shed.Header.Get("Retry-After"), "1")
	equal(t, "requests at the pod", len(slow.requests()), 10)
	equal(t, "calls in flight", fmt.Sprint(r.samples("toolquay.gateway.in_flight")), "[ 10]")

	g.begin(from("quiet", "notes"))
	g.do(from("loud", "quick")).expect(200, done)

	large := from("quiet", "quick")
	large.body = fmt.Sprintf("%*s", 400<<10, large.body)
	g.do(large).expect(503, "overloaded")

	close(release)
	eventually(t, "the room to be given back", func() bool { return g.do(large).StatusCode == http.StatusOK })
}

// No round starts before Run does, which is how a gateway that is out of CPU looks to its calls.
func TestCallsWaitForTheCPUAndTheOldestAreShed(t *testing.T) {
	r := newRig(t)
	notes := newPod(t, answering(done))
	r.publish("notes", open, notes)
	var ahead atomic.Int64
	r.runAfter.Add(1)
	run := sync.OnceFunc(r.runAfter.Done)
	defer run()
	g := r.start(func(c *gateway.Config) {
		c.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	})
	call, turns := ask{as: r.user(), body: callTo("echo")}, gateway.TurnsPerCore*runtime.GOMAXPROCS(0)
	for range turns {
		g.do(call).expect(200, done)
	}

	const newer = 32 // as many as run for each that is refused
	oldest, others := make(chan *response), make(chan *response)
	for i, reply := range append([]chan *response{oldest}, slices.Repeat([]chan *response{others}, newer)...) {
		go func() { reply <- g.do(call) }()
		eventually(t, "the call to wait", func() bool { return fmt.Sprint(r.samples("toolquay.gateway.waiting")) == fmt.Sprintf("[ %d]", i+1) })
	}
	ahead.Store(int64(2 * time.Second))
	run()
	for range newer {
		(<-others).expect(200, done)
	}
	equal(t, "Retry-After", (<-oldest).expect(503, "overloaded").Header.Get("Retry-After"), "1")
	equal(t, "requests at the pod", len(notes.requests()), turns+newer)
	r.logged("outcome", "error")
}

func TestACallThatFoundNoRoomGetsAnotherTurnUnlessItsRightsHaveChanged(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*rig, *replica, authntest.Credential, *pod)
		status int
	}{
		"nothing":    {func(*rig, *replica, authntest.Credential, *pod) {}, 200},
		"the server": {func(r *rig, _ *replica, _ authntest.Credential, notes *pod) { r.publish("notes", scoped, notes) }, 503},
		"the session": {func(r *rig, g *replica, user authntest.Credential, _ *pod) {
			r.Revoke(r.t, user)
			elsewhere := ask{as: user, path: "/servers/team/other/mcp"} // turned away either way, and so needs no turn
			eventually(r.t, "the revocation", func() bool { return strings.Contains(*g.do(elsewhere).body, "revoked") })
		}, 503},
	} {
		t.Run(name, func(t *testing.T) {
			r, release := newRig(t), make(chan struct{})
			notes := newPod(t, holding(release))
			r.publish("notes", open, notes)
			r.publish("other", open)
			r.runAfter.Add(1)
			run := sync.OnceFunc(r.runAfter.Done)
			defer run()
			// All turns of the first round but one go to calls that fill the tenant's half of the room.
			held := gateway.TurnsPerCore*runtime.GOMAXPROCS(0) - 1
			g, call := r.start(func(c *gateway.Config) { c.MaxInFlight = 2 * held }), ask{as: r.user(), body: callTo("echo")}
			for range held {
				g.begin(call)
			}
			reply := make(chan *response)
			go func() { reply <- g.do(call) }()
			eventually(t, "the call to wait", func() bool { return fmt.Sprint(r.samples("toolquay.gateway.waiting")) == "[ 1]" })

			close(release)
			eventually(t, "room", func() bool { return fmt.Sprint(r.samples("toolquay.gateway.in_flight")) == "[ 0]" })
			test.change(r, g, call.as, notes)
			run()
			(<-reply).expect(test.status)
		})
	}
}

func TestOneUserCannotOpenStreamsWithoutEnd(t *testing.T) {
	r := newRig(t)
	r.publish("notes", open, newPod(t, holding(nil)))
	g, user := r.start(), r.user()
	listen := ask{as: user, verb: "GET"}

	last := g.begin(listen)
	for range 255 {
		g.openOld(user)
	}
	g.do(listen).expect(429, "256 streams")
	g.begin(ask{as: user, body: callTo("echo")})
	g.begin(ask{as: r.user(), verb: "GET"})

	last.Body.Close()
	eventually(t, "the seat to be given back", func() bool { return g.open(listen).StatusCode == http.StatusOK })
}
