package gateway_test

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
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

func TestACallThatFoundNoRoomWaitsForAnotherTurn(t *testing.T) {
	r := newRig(t)
	r.publish("notes", open, newPod(t, holding(nil)))
	r.runAfter.Add(1)
	run := sync.OnceFunc(r.runAfter.Done)
	defer run()
	turns := gateway.TurnsPerCore * runtime.GOMAXPROCS(0)
	g, call := r.start(func(c *gateway.Config) { c.MaxInFlight = 2 * (turns - 1) }), ask{as: r.user(), body: callTo("echo")}
	for range turns - 1 {
		g.begin(call)
	}

	last := make(chan *response)
	go func() { last <- g.do(call) }()
	eventually(t, "the call to wait", func() bool { return fmt.Sprint(r.samples("toolquay.gateway.waiting")) == "[ 1]" })
	run()
	(<-last).expect(503, "overloaded")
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
