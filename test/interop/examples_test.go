//go:build interop

package interop

import (
	"strings"
	"testing"

	"github.com/toolquay/toolquay/test/internal/node"
	"github.com/toolquay/toolquay/test/internal/stack"
)

func TestClientsUseTheExamplesOverStdio(t *testing.T) {
	t.Parallel()
	for _, example := range []struct{ name, tool, argument, answer string }{
		{"weather", "get_weather", "city=Beijing", "Sunny"},
		{"orders", "query_order", "order_id=ORD-1001", "199.00"},
	} {
		expect := func(t *testing.T, output, want string) {
			t.Helper()
			if !strings.Contains(output, want) {
				t.Errorf("%q is missing from:\n%s", want, output)
			}
		}
		program := stack.Build(t, "cmd/"+example.name)
		t.Run(example.name+"/mcporter", func(t *testing.T) {
			w := node.New(t, node.Mcporter)
			config := w.WriteFile("mcporter.json", `{"imports": [], "mcpServers": {}}`)
			w.Run("mcporter", "--config", config, "config", "add", example.name, "--command", program, "--arg", "--stdio", "--env", "WEATHER_SOURCE=sample", "--env", "DATABASE_URL=")
			expect(t, w.Run("mcporter", "--config", config, "list", example.name, "--schema"), example.tool)
			expect(t, w.Run("mcporter", "--config", config, "call", example.name+"."+example.tool, example.argument), example.answer)
		})
		t.Run(example.name+"/inspector", func(t *testing.T) {
			w := node.New(t, node.Inspector)
			for _, era := range []string{"legacy", "modern"} {
				inspect := []string{"--cli", program, "--stdio", "--", "-e", "WEATHER_SOURCE=sample", "--protocol-era", era, "--method"}
				expect(t, w.Run("mcp-inspector", append(inspect, "tools/list")...), example.tool)
				expect(t, w.Run("mcp-inspector", append(inspect, "tools/call", "--tool-name", example.tool, "--tool-arg", example.argument)...), example.answer)
			}
		})
	}
}
