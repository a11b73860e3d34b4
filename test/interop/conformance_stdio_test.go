//go:build interop

package interop

import (
	"fmt"
	"testing"

	"github.com/toolquay/toolquay/test/internal/stack"
)

// One URL serves both eras here. Roots are let through because a scenario asks the client for them.
func TestConformanceIsTheSameOverStdio(t *testing.T) {
	s := stack.Up(t, stack.Options{Manifests: fmt.Sprintf(`
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata: {name: fixture}
spec: {transport: stdio, command: [%q], stdio: {roots: true}}`, conformanceFixture(t))})

	for revision := range directScores {
		expectConformance(t, s, "fixture", revision)
	}
}
