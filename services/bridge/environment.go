package bridge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolquay/toolquay/api/identity"
	"github.com/toolquay/toolquay/internal/bridgeconf"
	"github.com/toolquay/toolquay/services/bridge/internal/wire"
)

// serverEnvironment is what a stdio server gets: who it serves, and nothing that is the bridge's
// own. Given $PORT, many servers would listen on it instead of reading their input.
func serverEnvironment(env []string, caller wire.Caller) []string {
	kept := slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "PORT" || name == identity.EnvJWKSURL || name == identity.EnvAudience || strings.HasPrefix(name, bridgeconf.EnvSettings)
	})
	return append(kept, "TOOLQUAY_TENANT="+caller.Tenant, "TOOLQUAY_USER="+caller.Email)
}

// remoteHeader reads each header's value from its variable. One whose optional Secret is missing
// is left out.
func remoteHeader(variables map[string]string, env []string) (http.Header, error) {
	values := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	header := http.Header{}
	for name, variable := range variables {
		// A Secret that was made from a file ends in a line break.
		value := strings.TrimSpace(values[variable])
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the value of the header %s holds a line break or control character", name)
		}
		if value != "" {
			header.Add(name, value)
		}
	}
	return header, nil
}
