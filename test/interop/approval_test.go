//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/toolquay/toolquay/test/internal/browser"
	"github.com/toolquay/toolquay/test/internal/node"
	"github.com/toolquay/toolquay/test/internal/stack"
)

func TestMcporterCallsOnceChromiumHasApproved(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, stack.Options{Demo: true, Manifests: fmt.Sprintf(`
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata: {name: refunds}
spec:
  command: [%q]
  access: {tenants: [acme]}
  approvals: [{tools: [calc_refund], groups: [finance]}]`, stack.Build(t, "cmd/orders"))})
	const approver = "finance@acme.example"
	s.Admin(t, http.MethodPost, "/tenants/acme/users", stack.Object{"email": approver, "password": stack.Password, "groups": []string{"finance"}})

	w := node.New(t, node.Mcporter)
	config := w.WriteFile("mcporter.json", fmt.Sprintf(`{"imports": [], "mcpServers": {"refunds": {"baseUrl": %q, "headers": {"Authorization": "Bearer %s"}}}}`,
		s.URL+stack.Path("refunds"), s.SignIn(t, demoUser, "refunds").Access))
	refund := func() string {
		output, _ := w.Command("mcporter", "--config", config, "call", "refunds.calc_refund", "order_id=ORD-1001", "reason=<b>it came broken</b>").CombinedOutput()
		return string(output) // mcporter exits 1 on a tool error
	}
	held := refund()
	link := regexp.MustCompile(regexp.QuoteMeta(s.URL) + `/approvals/\w+`).FindString(held)
	if link == "" {
		t.Fatalf("no link in %s", held)
	}

	b := browser.New(t)
	b.Open(link)
	b.Type(approver + browser.Tab + stack.Password + browser.Enter)
	b.Expect("Let this call run?", demoUser, "calc_refund", "ORD-1001", "<b>it came broken</b>")
	b.Review("approval")
	b.TabTo(allowButton)
	b.Type(browser.Enter)
	b.Expect("Approved by " + approver)

	if ran := refund(); !strings.Contains(ran, "199.00") {
		t.Errorf("the approved call gave %s", ran)
	}
	b.Open(link)
	b.Expect("Already used")
	stack.Eventually(t, func() error {
		return s.Admin(t, http.MethodGet, "/audit?tool=calc_refund&outcome=ok", nil).Expect(http.StatusOK, approver, "it came broken")
	})
}
