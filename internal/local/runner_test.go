package local

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/catalog"
	"github.com/toolquay/toolquay/internal/seal"
	"github.com/toolquay/toolquay/internal/site"
	"github.com/toolquay/toolquay/internal/token"
)

// Real processes are run by the tests in test/system.

// await runs one built-in server until its entry is as wanted, and returns the runner.
func await(t *testing.T, resource *v1alpha1.MCPServer, program Program, wanted func(*catalog.Server) bool) *Runner {
	t.Helper()
	public, _ := site.New("http://localhost:8000", "")
	keyring, _ := seal.ParseKeyring(seal.GenerateKey())
	resource.Namespace, resource.Name = "default", "notes"
	runner, err := New(Config{
		Site: public, Identity: token.NewIdentitySigner(keyring, public.URL(), time.Now),
		BuiltIn: []BuiltIn{{resource, program}}, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- runner.Run(t.Context()) }()
	t.Cleanup(func() { <-stopped })
	runner.Apply(nil)
	for deadline := time.After(time.Minute); ; {
		snapshot := runner.Catalog().Snapshot()
		if wanted(snapshot.Servers()[0]) {
			return runner
		}
		select {
		case <-snapshot.Replaced():
		case <-deadline:
			t.Fatalf("the entry is still %+v", snapshot.Servers()[0])
		}
	}
}

func empty(context.Context, Launch) (http.Handler, func(context.Context) error, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil), nil, nil
}

func TestReplicasAreCapped(t *testing.T) {
	resource := &v1alpha1.MCPServer{Spec: v1alpha1.MCPServerSpec{Replicas: new(int32(maxReplicas + 1))}}
	runner := await(t, resource, empty, func(entry *catalog.Server) bool { return len(entry.Pods) >= maxReplicas })
	<-runner.Settled()
	if pods := runner.Catalog().Snapshot().Servers()[0].Pods; len(pods) != maxReplicas {
		t.Errorf("%d pods run, want %d", len(pods), maxReplicas)
	}
}

func TestFailedStartIsTriedAgain(t *testing.T) {
	var starts atomic.Int32
	await(t, new(v1alpha1.MCPServer), func(ctx context.Context, launch Launch) (http.Handler, func(context.Context) error, error) {
		if starts.Add(1) == 1 {
			return nil, nil, errors.New("not yet")
		}
		return empty(ctx, launch)
	}, (*catalog.Server).Ready)
}

func TestExpand(t *testing.T) {
	values := map[string]string{"A": "$(B)", "B": "b"}
	for text, want := range map[string]string{
		"$(B)$(B)": "bb", "$(A)": "$(B)", "$$(B)": "$(B)", "$$$(B)": "$b", "$(C)": "$(C)", "$(B": "$(B", "$B $ $()": "$B $ $()",
	} {
		if got := expand(text, values); got != want {
			t.Errorf("expand(%q) = %q, want %q", text, got, want)
		}
	}
}
