package faults

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/toolquay/toolquay/test/internal/stack"
)

func TestPodAnswersBadly(t *testing.T) {
	t.Parallel()
	in := install(t, stack.Options{})
	for _, fault := range []string{"close", "reset", "not-http", "not-json", "cut-short", "cut-event"} {
		for _, kind := range []kind{plain, strict} {
			in.await(t, 1, plain, call.succeeded) // so that the fault meets a connection that is being reused
			if c := in.send(kind, fault); c.succeeded() || timesRun(t, in.Stack)[c.id] != 1 {
				t.Errorf("%s: %s, want it to run once and fail", fault, c)
			}
		}
	}
	in.settle(t)
}

func TestPodHangsAndIsKilled(t *testing.T) {
	t.Parallel()
	in := install(t, stack.Options{})
	pod := in.Call(in.token, "notes", "describe", stack.Object{}).Description(t).PID
	if err := syscall.Kill(pod, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}

	t.Log("Other servers are served, and a client that gives up is recorded as cancelled.")
	in.Call(in.DemoKey, "weather", "get_weather", stack.Object{"city": "Beijing"}).Must(t, http.StatusOK, "Sunny")
	stack.Eventually(t, func() error {
		in.giveUp(t)
		return in.Admin(t, http.MethodGet, "/audit?tool=describe", nil).Expect(http.StatusOK, "cancelled")
	})

	if err := syscall.Kill(pod, syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	in.awaitHealthy(t)
	if err := syscall.Kill(pod, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	in.AwaitServer(t, "notes", "signal: killed")
	in.settle(t)
}

func (in *installation) giveUp(t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, in.URL+stack.Path("notes"),
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"describe"}}`))
	request.Header = http.Header{"Authorization": {"Bearer " + in.token}, "Content-Type": {"application/json"}}
	if _, err := http.DefaultClient.Do(request); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a call to the frozen pod ended with %v", err)
	}
}
