// Package identity lets a Go server behind toolquay know who is calling.
//
// The gateway adds a short-lived signed token to each request that it passes on. A Verifier checks
// it, so that the server stays safe in a cluster that does not enforce NetworkPolicy:
//
//	verifier, err := identity.FromEnv()
//	if err != nil {
//		return err
//	}
//	if verifier != nil {
//		handler = verifier.Middleware(handler)
//	}
package identity

import (
	"context"
	"slices"
	"strings"
)

// Headers that the gateway sets. Only HeaderIdentity is signed; the others are for logs, and for
// servers that rely on the network to keep strangers out.
const (
	HeaderIdentity = "X-Toolquay-Identity"
	HeaderTenant   = "X-Toolquay-Tenant"
	HeaderUser     = "X-Toolquay-User"
	HeaderSession  = "X-Toolquay-Session"
	// HeaderPrefix starts every header that the gateway drops from a client's request.
	HeaderPrefix = "X-Toolquay-"
)

// Variables that toolquay sets for each server that it runs.
const (
	EnvJWKSURL  = "TOOLQUAY_JWKS_URL"
	EnvAudience = "TOOLQUAY_AUDIENCE"
)

// TokenType is the typ header of an identity token, which is a JWT signed with ES256.
const TokenType = "toolquay-identity+jwt"

// Claims say who is calling. The platform's own requests, such as the operator's handshake, have
// no tenant and no scope.
type Claims struct {
	// Subject is the id of the user, or of a machine client or key that has none.
	Subject string   `json:"sub,omitempty"`
	Email   string   `json:"email,omitempty"`
	Groups  []string `json:"groups,omitempty"`
	Tenant  string   `json:"tenant,omitempty"`
	// Session is the id of the grant.
	Session string `json:"sid,omitempty"`
	// Scope is the granted scopes, separated by spaces.
	Scope string `json:"scope,omitempty"`
}

// HasScope reports whether the caller was granted a scope.
func (c Claims) HasScope(scope string) bool {
	return slices.Contains(strings.Fields(c.Scope), scope)
}

type contextKey struct{}

// NewContext returns a context that carries claims.
func NewContext(ctx context.Context, claims Claims) context.Context {
	return context.WithValue(ctx, contextKey{}, claims)
}

// FromContext returns the claims that Middleware verified.
func FromContext(ctx context.Context) (Claims, bool) {
	claims, ok := ctx.Value(contextKey{}).(Claims)
	return claims, ok
}
