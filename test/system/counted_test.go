package system

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/toolquay/toolquay/test/internal/stack"
)

// counted is an MCP server, named `counted`, that notes which calls reach it. The tool `broken`
// fails, `crash` is a protocol error, and `hang` answers only when its caller has gone.
type counted struct {
	url     string
	reached tally // by tool
}

func newCounted(t *testing.T) *counted {
	c := new(counted)
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// manifest declares the server, with further fields of its spec in YAML's flow style.
func (c *counted) manifest(spec string) string {
	return fmt.Sprintf("apiVersion: toolquay.io/v1alpha1\nkind: MCPServer\nmetadata: {name: counted}\nspec: {remote: {url: %q}, %s}\n", c.url, spec)
}

func (c *counted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct{ Name string }
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	answer := `"error":{"code":-32601,"message":"no such method"}`
	switch request.Method {
	case "initialize":
		answer = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"counted","version":"1"}}`
	case "tools/list":
		answer = `"result":{"tools":[]}`
	case "tools/call":
		c.reached.add(request.Params.Name, 1)
		answer = fmt.Sprintf(`"result":{"content":[],"isError":%t}`, request.Params.Name == "broken")
	}
	switch request.Params.Name {
	case "crash":
		answer = `"error":{"code":-32603,"message":"internal error"}`
	case "hang":
		<-r.Context().Done()
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, answer)
}

// tally counts by name, for many goroutines.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name] += n
}

func (t *tally) all() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}

// callMany calls a tool of the counted server from several workers, taking the replicas in turn,
// and counts the replies by HTTP status.
func callMany(calls, workers int, bearer, tool string, replicas ...*stack.Stack) map[string]int {
	var statuses tally
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for i := worker; i < calls; i += workers {
				statuses.add(fmt.Sprint(replicas[i%len(replicas)].Call(bearer, "counted", tool, nil).Status), 1)
			}
		})
	}
	wg.Wait()
	return statuses.all()
}
