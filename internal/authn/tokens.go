package authn

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/toolquay/toolquay/internal/token"
)

// maxTokens bounds the cache of checked signatures. One that drops out is merely checked again.
const maxTokens = 200_000

// verifiedToken is an access token whose signature has been checked.
type verifiedToken struct {
	sessionID string
	scopes    []string
	expiry    time.Time
	// session is the last answer that was given for the token.
	session atomic.Pointer[Session]
}

func newTokenCache() *otter.Cache[digest, *verifiedToken] {
	return otter.Must(&otter.Options[digest, *verifiedToken]{
		MaximumSize:      maxTokens,
		ExpiryCalculator: otter.ExpiryCreating[digest, *verifiedToken](token.AccessLifetime),
	})
}

// verify checks an access token without the database, so forgeries never reach it.
func (a *Authenticator) verify(bearer string, now time.Time) (*verifiedToken, error) {
	key := digestOf(bearer)
	if verified, ok := a.tokens.GetIfPresent(key); ok {
		if !now.Before(verified.expiry) {
			return nil, errExpired
		}
		return verified, nil
	}
	claims, err := a.keys.VerifyAccess(bearer)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if claims.Issuer != a.site.URL() {
		return nil, errForeign
	}
	verified := &verifiedToken{sessionID: claims.SessionID, scopes: claims.Scopes, expiry: claims.Expiry}
	a.tokens.Set(key, verified)
	return verified, nil
}
