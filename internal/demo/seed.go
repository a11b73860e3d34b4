package demo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/password"
	"github.com/toolquay/toolquay/internal/secret"
	"github.com/toolquay/toolquay/internal/store"
)

// The client is for trying the plain code flow by hand.
const (
	ClientID    = "mcp-client"
	RedirectURI = "http://localhost:3000/callback"
)

// PlatformAdmin administers every tenant, and belongs to the default one.
const PlatformAdmin = "admin@platform.example"

// Users are the demo's people. Each administers the tenant that starts their email's domain.
var Users = []string{"demo@acme.example", "demo@globex.example"}

var tenants = []string{"acme", "globex"}

// Seed adds whatever is missing of the demo, and gives its users and its client the password. It
// returns a key for the weather server: lastKey, if that still works.
func Seed(ctx context.Context, db *store.DB, plainPassword, lastKey string) (key string, err error) {
	hash, err := password.Hash(ctx, plainPassword)
	if err != nil {
		return "", fmt.Errorf("the demo's password: %w", err)
	}
	err = db.InTx(ctx, func(q *store.Queries) error {
		// This comes first: the lock on its row has replicas that start together take turns.
		err := q.PutSharedClient(ctx, store.PutSharedClientParams{
			ID: ClientID, Name: "Demo client", SecretHash: hash, AllowNoPkce: true,
			RedirectUris: []string{RedirectURI}, GrantTypes: []string{"authorization_code", "refresh_token"},
		})
		if err != nil {
			return err
		}
		users := make([]store.User, len(Users))
		for i, email := range Users {
			if users[i], err = putUser(ctx, q, store.CreateUserParams{Tenant: tenants[i], Email: email, PasswordHash: hash, Admin: true}); err != nil {
				return err
			}
		}
		_, err = putUser(ctx, q, store.CreateUserParams{Tenant: access.DefaultTenant, Email: PlatformAdmin, PasswordHash: hash, PlatformAdmin: true})
		if err != nil {
			return err
		}
		key, err = keepKey(ctx, q, users[0], lastKey)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("add the demo: %w", err)
	}
	return key, nil
}

// putUser changes only the password of a user who exists.
func putUser(ctx context.Context, q *store.Queries, wanted store.CreateUserParams) (store.User, error) {
	if _, err := q.EnsureTenant(ctx, wanted.Tenant); err != nil {
		return store.User{}, err
	}
	user, err := q.GetLocalUser(ctx, wanted.Email)
	if errors.Is(err, store.ErrNotFound) {
		return q.CreateUser(ctx, wanted)
	}
	if err != nil {
		return user, err
	}
	return q.UpdateUser(ctx, store.UpdateUserParams{
		ID: user.ID, Email: user.Email, PasswordHash: wanted.PasswordHash,
		Groups: user.Groups, Admin: user.Admin, PlatformAdmin: user.PlatformAdmin, Disabled: user.Disabled,
	})
}

func keepKey(ctx context.Context, q *store.Queries, user store.User, lastKey string) (string, error) {
	if _, err := q.GetSessionOfKey(ctx, secret.Hash(lastKey)); !errors.Is(err, store.ErrNotFound) {
		return lastKey, err
	}
	key, _, err := directory.CreateKey(ctx, q, store.CreateKeyParams{
		Tenant: user.Tenant, UserID: &user.ID, KeyName: "demo", Server: DefaultServer, Scopes: []string{weatherScope}, CreatedAt: time.Now(),
	})
	return key, err
}
