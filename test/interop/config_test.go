//go:build interop

package interop

import (
	"strings"
	"testing"

	"github.com/toolquay/toolquay/test/internal/node"
	"github.com/toolquay/toolquay/test/internal/stack"
)

func TestMcporterTakesPrintedSettingsUnchanged(t *testing.T) {
	t.Parallel()
	s, w := stack.Up(t, stack.Options{Demo: true}), node.New(t, node.Mcporter)
	key := "TOOLQUAY_TOKEN=" + s.DemoKey
	config := stack.Run(t, stack.Build(t, "cmd/toolquay"), []string{"config", "weather", "--client", "mcporter", "--url", s.URL}, []string{key})
	if code := config.Wait(t); code != 0 {
		t.Fatalf("toolquay config exited with %d", code)
	}

	call := w.Command("mcporter", "--config", w.WriteFile("mcporter.json", config.Output()), "call", "weather.get_weather", "city=Beijing")
	call.Env = append(call.Env, key)
	if output, err := call.CombinedOutput(); err != nil || !strings.Contains(string(output), "Sunny") {
		t.Errorf("mcporter: %v\n%s", err, output)
	}
}
