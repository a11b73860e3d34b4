package crd_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestSpecsAreAcceptedAtEachBoundAndRefusedPastIt(t *testing.T) {
	for _, test := range []struct {
		kind, spec, item string // each item is numbered at #, and they all go at ITEMS
		bound            int
	}{
		{"MCPServer", `image: a, description: ITEMS`, `é`, 4096},
		{"MCPServer", `image: a, command: [ITEMS]`, `a,`, 256},
		{"MCPServer", `image: a, args: [ITEMS]`, `a,`, 1024},
		{"MCPServer", `image: a, env: [ITEMS]`, `{name: V#},`, 512},
		{"MCPServer", `image: a, volumes: [ITEMS]`, `{name: v#, emptyDir: {}},`, 64},
		{"MCPServer", `image: a, access: {tenants: [ITEMS]}`, `t#,`, 10_000},
		{"MCPServer", `image: a, access: {tenantSelector: {matchLabels: {ITEMS}}}`, `l#: a,`, 64},
		{"MCPServer", `image: a, access: {tenantSelector: {matchExpressions: [ITEMS]}}`, `{key: l#, operator: Exists},`, 64},
		{"MCPServer", `image: a, access: {groups: [ITEMS]}`, `g#,`, 256},
		{"MCPServer", `image: a, access: {scopes: [ITEMS]}`, `{name: s#},`, 128},
		{"MCPServer", `image: a, access: {scopes: [{name: s, resources: [ITEMS]}]}`, `r#,`, 1024},
		{"MCPServer", `image: a, access: {scopes: [{name: s, prompts: [ITEMS]}]}`, `p#,`, 1024},
		{"MCPServer", `image: a, approvals: [ITEMS]`, `{tools: [t#]},`, 64},
		{"MCPServer", `image: a, pins: {ITEMS}`, `t#: "sha256:` + strings.Repeat("0", 64) + `",`, 2000},
		{"MCPServer", `remote: {url: "https://crm.example", headers: [ITEMS]}`, `{name: X-#, value: a},`, 32},
		{"MCPBundle", `servers: [ITEMS]`, `{name: s#},`, 64},
	} {
		submitWith := func(count int) error {
			var items strings.Builder
			for i := range count {
				items.WriteString(strings.ReplaceAll(test.item, "#", fmt.Sprint(i)))
			}
			return submit(t, test.kind, strings.Replace(test.spec, "ITEMS", items.String(), 1))
		}
		if err := submitWith(test.bound); err != nil {
			t.Errorf("%s with %d: %.300v", test.spec, test.bound, err)
		}
		if err := submitWith(test.bound + 1); err == nil || !strings.Contains(err.Error(), fmt.Sprint(" ", test.bound, " ")) {
			t.Errorf("%s with one more: got %.300v, want a refusal that names %d", test.spec, err, test.bound)
		}
	}
}
