package stack

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Manifest returns a document for an MCPServer whose spec is given in YAML's flow style, without
// the braces. PUPPET in it stands for the path of the test server in ../puppet.
func Manifest(t testing.TB, name, spec string) string {
	t.Helper()
	if strings.Contains(spec, "PUPPET") {
		spec = strings.ReplaceAll(spec, "PUPPET", Build(t, "test/internal/puppet"))
	}
	return fmt.Sprintf("---\n{apiVersion: toolquay.io/v1alpha1, kind: MCPServer, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

// AwaitServer waits until what the registry tells the administrator about a server holds each text.
func (s *Stack) AwaitServer(t testing.TB, name string, texts ...string) {
	t.Helper()
	Eventually(t, func() error {
		reply := s.Do(http.MethodGet, "/api/v1/servers/default/"+name, s.AdminToken, nil)
		reply.Body = strings.Join(strings.Fields(reply.Body), "")
		wanted := slices.Clone(texts)
		for i, text := range wanted {
			wanted[i] = strings.ReplaceAll(text, " ", "") // the API's spacing varies on purpose
		}
		return reply.Expect(http.StatusOK, wanted...)
	})
}

// Description is what the puppet's tool `describe` says of its process.
type Description struct {
	PID       int
	Dir       string
	Args, Env []string
}

// Description reads a reply of the puppet's tool `describe`.
func (r Reply) Description(t testing.TB) Description {
	t.Helper()
	var reply struct {
		Result struct{ StructuredContent Description }
	}
	r.Must(t, http.StatusOK, "structuredContent").Decode(t, &reply)
	return reply.Result.StructuredContent
}

// Port is where the process listens.
func (d Description) Port() string {
	for _, variable := range d.Env {
		if port, ok := strings.CutPrefix(variable, "PORT="); ok {
			return port
		}
	}
	return ""
}
