package gateway

import (
	"errors"
	"net/http"
	"strings"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/authn"
	"github.com/toolquay/toolquay/internal/catalog"
)

// admit finds the server, and who is calling it.
func (c *call) admit(ref catalog.Ref) *refusal {
	c.snapshot = c.config.Catalog.Snapshot()
	server, ok := c.snapshot.Server(ref)
	if !ok {
		return refuse(http.StatusNotFound, audit.Error, "there is no server named %.300s", ref)
	}
	c.server = server

	bearer, ok := bearerToken(c.header)
	if !ok {
		return c.unauthorized("", "this server needs a bearer token in the Authorization header")
	}
	session, err := c.config.Authenticator.Authenticate(c.ctx, bearer)
	switch {
	case errors.Is(err, authn.ErrInvalid):
		return c.unauthorized("invalid_token", err.Error())
	case err != nil:
		return unavailable("%v", err)
	case session.Caller.Server != ref.String():
		return c.unauthorized("invalid_token", "the token is for another server")
	}
	c.bearer, c.session, c.caller = bearer, session, session.Caller
	return nil
}

// readmit catches up with what has changed while the call came in and waited, which can take long.
func (c *call) readmit() error {
	if c.snapshot == c.config.Catalog.Snapshot() && !isDone(c.session) {
		return nil
	}
	if refused := c.admit(c.server.Ref); refused != nil {
		return refused
	}
	return nil
}

// isOutdated reports whether the session, the server or the bundle that the call was checked against has changed.
func (c *call) isOutdated() bool {
	snapshot := c.config.Catalog.Snapshot()
	changed := func(server *catalog.Server) bool {
		current, _ := snapshot.Server(server.Ref)
		return current != server
	}
	return isDone(c.session) || changed(c.server) || c.bundle != nil && changed(c.bundle)
}

func bearerToken(header http.Header) (string, bool) {
	values := header["Authorization"]
	if len(values) != 1 {
		return "", false
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	token = strings.TrimSpace(token)
	return token, token != "" && strings.EqualFold(scheme, "Bearer")
}

// unauthorized tells a client where to sign in, and which scopes there are to ask for.
func (c *call) unauthorized(code, reason string) *refusal {
	return refuse(http.StatusUnauthorized, audit.Denied, "%s", reason).challenge(c.metadataURL(), scopeNames(c.server), code)
}

func scopeNames(server *catalog.Server) []string {
	var names []string
	for _, scope := range server.Policy.Scopes() {
		names = append(names, scope.Name)
	}
	return names
}
