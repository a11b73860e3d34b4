//go:build interop

package interop

import (
	_ "embed"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolquay/toolquay/test/internal/node"
	"github.com/toolquay/toolquay/test/internal/stack"
)

//go:embed testdata/search_requests.txt
var searchRequests string

// publicServers are only asked for their tools, so their credentials can be made up.
var publicServers = []struct {
	name    string
	pkg     node.Package
	program string
}{
	{"airtable", "airtable-mcp-server@1.14.0", "airtable-mcp-server"},
	{"browser", "@playwright/mcp@0.0.86", "playwright-mcp"},
	{"files", "@modelcontextprotocol/server-filesystem@2026.8.31", "mcp-server-filesystem"},
	{"github", "@modelcontextprotocol/server-github@2025.4.8", "mcp-server-github"},
	{"gitlab", "@modelcontextprotocol/server-gitlab@2025.4.25", "mcp-server-gitlab"},
	{"hubspot", "@hubspot/mcp-server@0.4.0", "mcp-hubspot"},
	{"maps", "@modelcontextprotocol/server-google-maps@0.6.2", "mcp-server-google-maps"},
	{"memory", "@modelcontextprotocol/server-memory@2026.8.31", "mcp-server-memory"},
	{"notion", "@notionhq/notion-mcp-server@2.5.2", "notion-mcp-server"},
	{"slack", "@modelcontextprotocol/server-slack@2025.4.25", "mcp-server-slack"},
}

var madeUpCredentials = []string{
	"AIRTABLE_API_KEY=patx.y", "GITLAB_PERSONAL_ACCESS_TOKEN=x", "GOOGLE_MAPS_API_KEY=x", "PRIVATE_APP_ACCESS_TOKEN=x", "SLACK_BOT_TOKEN=x", "SLACK_TEAM_ID=x",
}

// mirror asks a stdio program for its tools once, and returns the URL of a server that lists the same.
func mirror(t *testing.T, w *node.Workspace, program string) string {
	t.Helper()
	cmd := w.Command(program)
	if program == "mcp-server-filesystem" {
		cmd.Args = append(cmd.Args, w.Dir)
	}
	cmd.Env = append(cmd.Env, madeUpCredentials...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-06-18"})
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	defer session.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: program, Version: "1"}, nil)
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatalf("%s: %v", program, err)
		}
		server.AddTool(tool, nil)
	}
	listening := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listening.Close)
	return listening.URL
}

func TestSearchFindsTheRightToolAmongPublicOnes(t *testing.T) {
	t.Parallel()
	var packages []node.Package
	for _, server := range publicServers {
		packages = append(packages, server.pkg)
	}
	w := node.New(t, packages...)
	const document = "---\n{apiVersion: toolquay.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}\n"
	var manifests, members strings.Builder
	for _, server := range publicServers {
		fmt.Fprintf(&manifests, document, "MCPServer", server.name, fmt.Sprintf("remote: {url: %q}", mirror(t, w, server.program)))
		fmt.Fprintf(&members, "{name: %s},", server.name)
	}
	fmt.Fprintf(&manifests, document, "MCPBundle", "all", "mode: search, servers: ["+members.String()+"]")
	s := stack.Up(t, stack.Options{Manifests: manifests.String()})
	key := s.Key(t, "default", "all").Key

	var asked, served int
	for line := range strings.Lines(searchRequests) {
		query, right, isRequest := strings.Cut(line, " | ")
		if !isRequest {
			continue
		}
		var answer struct {
			Result struct {
				StructuredContent struct{ Tools []struct{ Name string } }
			}
		}
		s.Call(key, "bundles/default/all", "search_tools", stack.Object{"query": query, "limit": 5}).Must(t, http.StatusOK).Decode(t, &answer)
		found := answer.Result.StructuredContent.Tools
		if asked++; slices.ContainsFunc(found, func(tool struct{ Name string }) bool { return slices.Contains(strings.Fields(right), tool.Name) }) {
			served++
		} else {
			t.Logf("%q found %v", query, found)
		}
	}
	t.Logf("the right tool was among the first five for %d of %d requests", served, asked)
	if asked < 50 || served*10 < asked*9 {
		t.Error("want 90% of at least 50")
	}
}
