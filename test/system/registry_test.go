package system

import (
	"net/http"
	"strings"
	"testing"

	"github.com/toolquay/toolquay/test/internal/stack"
)

func TestRegistriesShowOnlyWhatTheCallerMayUse(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, stack.Options{Demo: true, Manifests: stack.Manifest(t, "acme-only", `command: [PUPPET],
		access: {tenants: [acme], scopes: [{name: use, tools: [describe]}, {name: more, tools: [crash], groups: [staff]}]}`)})
	acme, globex := s.Key(t, "acme", "weather").Key, s.Key(t, "globex", "weather").Key

	s.Do(http.MethodGet, "/api/v1/servers", acme, nil).Must(t, http.StatusOK, "describe")
	for _, path := range []string{"/api/v1/servers", "/v0.1/servers"} {
		for _, test := range []struct {
			who, bearer   string
			shown, hidden []string
		}{
			{"acme", acme, []string{"weather", "acme-only"}, []string{"crash", "hidden"}},
			{"globex", globex, []string{"weather"}, []string{"acme-only", "describe"}},
			{"nobody", "", nil, []string{"weather", "acme-only"}},
		} {
			body := s.Do(http.MethodGet, path, test.bearer, nil).Must(t, http.StatusOK, test.shown...).Body
			for _, word := range test.hidden {
				if strings.Contains(body, word) {
					t.Errorf("%s shows %q to %s", path, word, test.who)
				}
			}
		}
	}
}
