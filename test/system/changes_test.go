package system

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/toolquay/toolquay/test/internal/stack"
)

func TestEditsAreFollowed(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, stack.Options{Manifests: stack.Manifest(t, "notes", "command: [PUPPET]")})
	key := s.Key(t, "default", "notes").Key
	first := describe(t, s, key, "notes")
	expectSameProcess := func(after string) {
		t.Helper()
		if got := describe(t, s, key, "notes"); got.PID != first.PID {
			t.Errorf("the process was replaced after %s", after)
		}
	}

	s.Write(t, "servers.yaml", stack.Manifest(t, "notes", "command: [PUPPET], title: Renamed"))
	s.AwaitServer(t, "notes", "Renamed")
	expectSameProcess("a new title")

	s.Write(t, "servers.yaml", stack.Manifest(t, "notes", "command: [PUPPET], acess: {}"))
	stack.Eventually(t, func() error {
		if lines := s.LogLines("spec.acess"); len(lines) != 1 || !strings.Contains(fmt.Sprint(lines), "servers.yaml") {
			return fmt.Errorf("the log has %v, want one line with the file and the field", lines)
		}
		return nil
	})
	expectSameProcess("a misspelt field")

	s.Write(t, "servers.yaml", stack.Manifest(t, "notes", "command: [no-such-program]"))
	s.AwaitServer(t, "notes", "executable file not found")
	expectSameProcess("a command that does not start")

	old := s.Descendants(t)
	s.Write(t, "servers.yaml", stack.Manifest(t, "notes", "command: [PUPPET, second]"))
	old.AwaitGone(t)
	if got := describe(t, s, key, "notes"); !slices.Equal(got.Args, []string{"second"}) {
		t.Errorf("the arguments are %q after the edit", got.Args)
	}

	s.Call(key, "notes", "grow", stack.Object{}).Must(t, http.StatusOK)
	s.AwaitServer(t, "notes", "grown")

	old = s.Descendants(t)
	s.Write(t, "servers.yaml", "")
	old.AwaitGone(t)
	s.RPC(key, "notes", "tools/list", nil).Must(t, http.StatusNotFound)
}

func TestServersSleepAndWake(t *testing.T) {
	t.Parallel()
	const sleepy = `sleepAfter: 2s, access: {scopes: [{name: use, tools: [describe]}]}, `
	s := stack.Up(t, stack.Options{Manifests: stack.Manifest(t, "http", sleepy+`command: [sh, -c, "PUPPET; true"]`) +
		stack.Manifest(t, "stdio", sleepy+`command: [PUPPET, -transport=stdio], transport: stdio`)})
	keys := map[string]string{"http": s.Key(t, "default", "http").Key, "stdio": s.Key(t, "default", "stdio").Key}
	stack.Eventually(t, func() error {
		for server, key := range keys { // refused requests keep nothing awake
			s.Call(key, server, "hidden", stack.Object{}).Must(t, http.StatusOK, "-32602")
			s.Call("", server, "describe", stack.Object{}).Must(t, http.StatusUnauthorized)
		}
		if left := s.Descendants(t); len(left) > 0 {
			return fmt.Errorf("still running: %v", left)
		}
		return nil
	})

	for server, key := range keys {
		s.AwaitServer(t, server, `"ready":true`, `"reason":"Idle"`, "describe")
		replies := make([]stack.Reply, 20)
		var callers sync.WaitGroup
		for i := range replies {
			callers.Go(func() { replies[i] = s.CallModern(key, server, "describe", stack.Object{}) })
		}
		callers.Wait()
		for _, reply := range replies {
			if reply.Must(t, http.StatusOK, "structuredContent").Body != replies[0].Body {
				t.Fatalf("%s was woken more than once: %s and %s", server, reply, replies[0])
			}
		}
	}
}

func TestMCPSessionWorksThroughAnyReplica(t *testing.T) {
	t.Parallel()
	first := stack.Up(t, stack.Options{Manifests: stack.Manifest(t, "notes", "command: [PUPPET, -transport=stateful], replicas: 2")})
	second := first.Replica(t)
	key := first.Key(t, "default", "notes").Key
	session := first.Initialize(t, key, "notes")
	here := first.Call(key, "notes", "describe", stack.Object{}, session...).Description(t)
	there := second.Call(key, "notes", "describe", stack.Object{}, session...).Description(t)
	if here.PID != there.PID {
		t.Errorf("one MCP session reached the processes %d and %d", here.PID, there.PID)
	}
	first.Stop(t)
	second.Call(key, "notes", "describe", stack.Object{}, session...).Must(t, http.StatusNotFound)
}
