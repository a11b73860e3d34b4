//go:build interop

package interop

import (
	"strings"
	"testing"

	"github.com/toolquay/toolquay/test/internal/node"
	"github.com/toolquay/toolquay/test/internal/stack"
)

func TestClientsUseTheDemoThroughTheGateway(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, stack.Options{Demo: true})
	expect := func(t *testing.T, output, want string) {
		t.Helper()
		if !strings.Contains(output, want) {
			t.Errorf("%q is missing from:\n%s", want, output)
		}
	}
	for _, example := range []struct{ name, tool, argument, answer string }{
		{"weather", "get_weather", "city=Beijing", "Sunny"},
		{"orders", "query_order", "order_id=ORD-1001", "199.00"},
	} {
		url, bearer := s.URL+stack.Path(example.name), "Bearer "+s.Key(t, "acme", example.name).Key
		t.Run(example.name+"/mcporter", func(t *testing.T) {
			w := node.New(t, node.Mcporter)
			config := w.WriteFile("mcporter.json", `{"imports": [], "mcpServers": {}}`)
			w.Run("mcporter", "--config", config, "config", "add", example.name, "--url", url, "--header", "Authorization="+bearer)
			expect(t, w.Run("mcporter", "--config", config, "list", example.name, "--schema"), example.tool)
			expect(t, w.Run("mcporter", "--config", config, "call", example.name+"."+example.tool, example.argument), example.answer)
		})
		t.Run(example.name+"/inspector", func(t *testing.T) {
			w := node.New(t, node.Inspector)
			for _, era := range []string{"legacy", "modern"} {
				inspect := []string{"--cli", url, "--transport", "http", "--header", "Authorization: " + bearer, "--protocol-era", era, "--method"}
				expect(t, w.Run("mcp-inspector", append(inspect, "tools/list")...), example.tool)
				expect(t, w.Run("mcp-inspector", append(inspect, "tools/call", "--tool-name", example.tool, "--tool-arg", example.argument)...), example.answer)
			}
		})
	}
}
