package crd_test

import (
	"strings"
	"testing"
)

func limitsSpec(limits ...string) string {
	return "image: a, limits: [{" + strings.Join(limits, "}, {") + "}]"
}

func TestLimitsAreAccepted(t *testing.T) {
	for _, window := range []string{"1s", "90s", "1h30m", "744h", "000001h000001m000001s", "day", "month"} {
		spec := limitsSpec(`name: a, per: tenant, calls: 1000000000000, tools: ["calc_*"], tenantSelector: {matchLabels: {plan: free}}, window: ` + window)
		if err := submit(t, "MCPServer", spec+`, audit: {strict: ["*"], arguments: [calc_refund]}`); err != nil {
			t.Errorf("%s: %v", spec, err)
		}
	}
}

func TestInvalidLimitsAreRefusedByField(t *testing.T) {
	const unnamed, endless = `per: user, calls: 1, window: 1m, `, `name: a, per: user, calls: 1, window: `
	for _, test := range []struct{ spec, field string }{
		{limitsSpec(unnamed), "spec.limits[0].name"},
		{limitsSpec(unnamed+`name: a`, unnamed+`name: a`), "spec.limits[1]"},
		{limitsSpec(unnamed + `name: a, tenantSelector: {}`), "spec.limits[0].tenantSelector"},
		{limitsSpec(`name: a, per: client, calls: 1, window: 1m`), "spec.limits[0].per"},
		{limitsSpec(`name: a, per: user, calls: 0, window: 1m`), "spec.limits[0].calls"},
		{limitsSpec(`name: a, per: user, calls: 1000000000001, window: 1m`), "spec.limits[0].calls"},
		{limitsSpec(endless + `week`), "spec.limits[0].window"},
		{limitsSpec(endless + `0s`), "spec.limits[0].window"},
		{limitsSpec(endless + `1500ms`), "spec.limits[0].window"},
		{limitsSpec(endless + `744h1s`), "spec.limits[0].window"},
		{limitsSpec(endless + `0000001h000001m000001s`), "spec.limits[0].window"},
		{limitsSpec(endless + strings.Repeat("0", 31) + `1s`), "spec.limits[0].window: Too long: may not be more than 32 "},
		{`image: a, audit: {strict: [""]}`, "spec.audit.strict[0]"},
	} {
		if err := submit(t, "MCPServer", test.spec); err == nil || !strings.Contains(err.Error(), test.field) {
			t.Errorf("%s: got %v, want a refusal that names %s", test.spec, err, test.field)
		}
	}
}
