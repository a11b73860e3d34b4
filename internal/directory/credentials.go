package directory

import (
	"context"
	"fmt"

	"github.com/toolquay/toolquay/internal/seal"
	"github.com/toolquay/toolquay/internal/secret"
	"github.com/toolquay/toolquay/internal/store"
)

// CreateKey stores an API key for the grant in params, and returns the key, of which only a hash is
// kept. It does not judge the grant.
func CreateKey(ctx context.Context, queries *store.Queries, params store.CreateKeyParams) (string, store.Session, error) {
	key := secret.New(secret.APIKey)
	params.KeyHash = secret.Hash(key)
	session, err := queries.CreateKey(ctx, params)
	if err != nil {
		return "", store.Session{}, fmt.Errorf("store the key: %w", err)
	}
	return key, session, nil
}

const providerSecretPurpose = "identity provider secret"

// SealProviderSecret encrypts the client secret of the identity provider with the given name.
func SealProviderSecret(keyring *seal.Keyring, name, clientSecret string) []byte {
	return keyring.Sealer(providerSecretPurpose).Seal([]byte(clientSecret), []byte(name))
}

// OpenProviderSecret decrypts an identity provider's client secret.
func OpenProviderSecret(keyring *seal.Keyring, provider store.IdentityProvider) (string, error) {
	plain, err := keyring.Sealer(providerSecretPurpose).Open(provider.SealedClientSecret, []byte(provider.Name))
	if err != nil {
		return "", fmt.Errorf("open the secret of the identity provider %s: %w", provider.Name, err)
	}
	return string(plain), nil
}
