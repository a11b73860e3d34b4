package token

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/toolquay/toolquay/api/identity"
	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/seal"
)

const (
	// IdentityLifetime is how long an identity token is valid.
	IdentityLifetime = 5 * time.Minute
	// IdentityReuse is how long one may be sent again. The rest of its life is left for the server's
	// clock to be ahead.
	IdentityReuse = 3 * time.Minute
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
	// jwt.Signed would take the claims through a map, which costs half as much as the signature.
	now := s.now()
	payload, err := json.Marshal(struct {
		identity.Claims
		Issuer   string `json:"iss"`
		Audience string `json:"aud"`
		IssuedAt int64  `json:"iat"`
		Expiry   int64  `json:"exp"`
	}{claims, s.issuer, audience, now.Unix(), now.Add(IdentityLifetime).Unix()})
	if err != nil {
		return "", err
	}
	signed, err := s.key.signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

func deriveIdentityKeys(keyring *seal.Keyring) []*signingKey {
	var keys []*signingKey
	for _, seed := range keyring.Derive("identity key") {
		keys = append(keys, newSigningKey(seed, identity.TokenType))
	}
	return keys
}
