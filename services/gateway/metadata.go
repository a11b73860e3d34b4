package gateway

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/toolquay/toolquay/internal/access"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// resourceMetadata is the document of RFC 9728. Anyone may read it, so it tells no more than a 401.
type resourceMetadata struct {
	Resource             string   `json:"resource"`
	AuthorizationServers []string `json:"authorization_servers"`
	Scopes               []string `json:"scopes_supported,omitempty"`
	BearerMethods        []string `json:"bearer_methods_supported"`
}

func (g *Gateway) serveMetadata(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	path := strings.TrimPrefix(r.URL.Path, metadataPath)
	switch scopes, found := g.scopesAt(path); {
	case r.Method == http.MethodOptions:
		answerPreflight(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		wrongVerb("GET").write(w, nil)
	case !found:
		errNoEndpoint.write(w, nil)
	default:
		w.Header()["Content-Type"] = jsonContent
		_ = json.NewEncoder(w).Encode(resourceMetadata{
			Resource:             g.spelledOrigin(r.Host) + path,
			AuthorizationServers: []string{g.config.Site.URL()},
			Scopes:               scopes,
			BearerMethods:        []string{"header"},
		})
	}
}

// scopesAt returns the scopes of the resource at a path. The site as a whole has none of its own:
// a sign-in for it lets the user pick a server.
func (g *Gateway) scopesAt(path string) (scopes []string, found bool) {
	switch path {
	case "", "/":
		return nil, true
	case "/api/v1":
		return []string{access.AdminScope}, true
	}
	ref, _, _ := g.config.Site.Route(path)
	server, found := g.config.Catalog.Snapshot().Server(ref)
	if !found {
		return nil, false
	}
	return scopeNames(server), true
}

// spelledOrigin is the public URL, by whichever of its names the client used. Clients refuse
// metadata for a resource other than the one that they asked about.
func (g *Gateway) spelledOrigin(host string) string {
	scheme, _, _ := strings.Cut(g.config.Site.URL(), ":")
	if spelled := (&url.URL{Scheme: scheme, Host: host}); g.config.Site.Owns(spelled) {
		return spelled.String()
	}
	return g.config.Site.URL()
}

func (c *call) metadataURL() string { return c.spelledOrigin(c.host) + metadataPath + c.path }
