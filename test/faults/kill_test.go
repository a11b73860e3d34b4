package faults

import (
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/toolquay/toolquay/test/internal/stack"
)

func TestUpKilledAndRestarted(t *testing.T) {
	t.Parallel()
	in := install(t, stack.Options{PrivateDatabase: true})
	safe := in.checkpoint(t, in.Stack)

	t.Log("Alone, and restarted at once, while its Postgres is still shutting down.")
	children := in.Descendants(t)
	in.Kill(t)
	in.Start(t)
	first := between(safe, time.Now())
	children.AwaitGone(t)

	t.Log("With everything that it started, as in a power cut.")
	safe = in.checkpoint(t, in.Stack)
	children = in.Descendants(t)
	for pid := range children {
		_ = syscall.Kill(pid, syscall.SIGSTOP) // so that none tidies up
	}
	in.Kill(t)
	for pid := range children {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	in.Start(t)
	second := between(safe, time.Now())

	in.load.settle(t, in.Stack, func(c call) bool { return first(c) || second(c) })
	in.refresh().Must(t, http.StatusOK)
}

func TestUpStoppedUnderLoadLosesNoRecord(t *testing.T) {
	t.Parallel()
	in := install(t, stack.Options{PrivateDatabase: true})
	children := in.Descendants(t)
	in.Stop(t)
	children.AwaitGone(t)
	in.Start(t)
	in.load.settle(t, in.Stack, func(c call) bool { return c.reply.Status == 0 })
}
