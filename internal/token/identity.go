package token

import (
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/toolquay/toolquay/api/identity"
	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/seal"
)

const (
	// IdentityLifetime is how long an identity token is valid.
	IdentityLifetime = 5 * time.Minute
	// IdentityReuse is how long one may be sent again. The rest of its life is left for the server's
	// clock to be ahead.
	IdentityReuse = 2 * time.Minute
)

// IdentitySigner signs the tokens that package identity verifies. Its key is derived from the
// master key, so it needs no database, and it is never a key of access tokens.
type IdentitySigner struct {
	key    *signingKey
	issuer string
	now    func() time.Time
}

// NewIdentitySigner returns a signer for the first master key. Keys.JWKS publishes those of all.
func NewIdentitySigner(keyring *seal.Keyring, issuer string, now func() time.Time) *IdentitySigner {
	return &IdentitySigner{key: deriveIdentityKeys(keyring)[0], issuer: issuer, now: now}
}

// Sign returns a token that names caller to one server. A nil caller is the platform itself.
func (s *IdentitySigner) Sign(audience string, caller *access.Caller) (string, error) {
	claims := identity.Claims{Subject: "toolquay"}
	if caller != nil {
		claims = identity.Claims{
			Subject: caller.Subject,
			Email:   caller.Email,
			Groups:  caller.Groups,
			Tenant:  caller.Tenant,
			Session: caller.SessionID,
			Scope:   strings.Join(caller.Scopes, " "),
		}
	}
	now := s.now()
	return jwt.Signed(s.key.signer).Claims(claims).Claims(jwt.Claims{
		Issuer:   s.issuer,
		Audience: jwt.Audience{audience},
		IssuedAt: jwt.NewNumericDate(now),
		Expiry:   jwt.NewNumericDate(now.Add(IdentityLifetime)),
	}).Serialize()
}

func deriveIdentityKeys(keyring *seal.Keyring) []*signingKey {
	var keys []*signingKey
	for _, seed := range keyring.Derive("identity key") {
		keys = append(keys, newSigningKey(seed, identity.TokenType))
	}
	return keys
}
