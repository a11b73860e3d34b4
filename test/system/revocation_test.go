package system

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolquay/toolquay/internal/store/storetest"
	"github.com/toolquay/toolquay/test/internal/stack"
)

// How long each change takes is logged, not judged: a busy machine can stall any process.
func TestEndingAccessReachesBothReplicas(t *testing.T) {
	t.Parallel()
	one := stack.Up(t, stack.Options{
		Demo:        true, // for its OAuth client
		DatabaseURL: storetest.ThroughPgBouncer(t, storetest.URL(t)),
		Manifests:   newCounted(t).manifest(`access: {tenantSelector: {matchLabels: {plan: pro}}, groups: [staff]}`),
	})
	replicas := []*stack.Stack{one, one.Replica(t)}

	for tenant, test := range map[string]struct {
		method, path string
		body         any
		status       int
	}{
		"revoked":         {http.MethodDelete, "/sessions/SESSION", nil, http.StatusUnauthorized},
		"user-disabled":   {http.MethodPatch, "/tenants/TENANT/users/USER", stack.Object{"disabled": true}, http.StatusUnauthorized},
		"tenant-disabled": {http.MethodPatch, "/tenants/TENANT", stack.Object{"disabled": true}, http.StatusUnauthorized},
		"group-removed":   {http.MethodPatch, "/tenants/TENANT/users/USER", stack.Object{"groups": []string{}}, http.StatusForbidden},
		"label-changed":   {http.MethodPatch, "/tenants/TENANT", stack.Object{"labels": stack.Object{"plan": "free"}}, http.StatusForbidden},
	} {
		t.Run(tenant, func(t *testing.T) {
			email := "staff@" + tenant + ".example"
			var user struct{ ID string }
			one.Admin(t, http.MethodPost, "/tenants", stack.Object{"name": tenant, "labels": stack.Object{"plan": "pro"}})
			one.Admin(t, http.MethodPost, "/tenants/"+tenant+"/users", stack.Object{"email": email, "password": stack.Password, "groups": []string{"staff"}}).
				Decode(t, &user)
			token := one.SignIn(t, email, "counted").Access
			var listed struct{ Sessions []struct{ ID string } }
			one.Admin(t, http.MethodGet, "/sessions?tenant="+tenant, nil).Decode(t, &listed)
			for _, replica := range replicas {
				replica.Call(token, "counted", "fine", nil).Must(t, http.StatusOK)
			}

			one.Admin(t, test.method, strings.NewReplacer("TENANT", tenant, "USER", user.ID, "SESSION", listed.Sessions[0].ID).Replace(test.path), test.body)
			changed := time.Now()
			for _, replica := range replicas {
				stack.Eventually(t, func() error { return replica.Call(token, "counted", "fine", nil).Expect(test.status) })
			}
			t.Logf("both replicas refuse after %s", time.Since(changed).Round(time.Millisecond))
		})
	}
}
