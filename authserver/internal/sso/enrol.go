package sso

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/store"
)

// Enrol creates or updates the user that an identity is. Users are found by tenant, issuer and
// subject, never by email, so no provider can take over a local account or another provider's.
func Enrol(ctx context.Context, db *store.DB, provider store.IdentityProvider, identity Identity, now time.Time) (store.User, error) {
	var user store.User
	err := db.InTx(ctx, func(queries *store.Queries) error {
		if err := checkDomain(ctx, queries, provider, identity.Email); err != nil {
			return err
		}
		tenant, err := tenantOf(ctx, queries, provider, identity)
		if err != nil {
			return err
		}
		if err := requireTenant(ctx, queries, provider, tenant, now); err != nil {
			return err
		}
		user, err = queries.PutFederatedUser(ctx, store.PutFederatedUserParams{
			Tenant: tenant, Email: identity.Email, Issuer: provider.Issuer, Subject: identity.Subject, Groups: identity.Groups,
		})
		return err
	})
	if err != nil {
		return store.User{}, fmt.Errorf("enrol a user of %s: %w", provider.Name, err)
	}
	return user, nil
}

// checkDomain lets a provider speak only for addresses that sign-in would have sent to it, since
// servers are told the address and may trust it.
func checkDomain(ctx context.Context, queries *store.Queries, provider store.IdentityProvider, email string) error {
	responsible, err := queries.GetProviderForDomain(ctx, directory.EmailDomain(email))
	if errors.Is(err, store.ErrNotFound) || err == nil && responsible.Name != provider.Name {
		return refusal("%s is not in a domain of the identity provider %s", email, provider.Name)
	}
	return err
}

// tenantOf is the provider's own tenant if it has one. A platform's provider names it in a claim, or
// else it is the owner of the email's domain, or else the default tenant.
func tenantOf(ctx context.Context, queries *store.Queries, provider store.IdentityProvider, identity Identity) (string, error) {
	switch {
	case provider.Tenant != nil && !slices.Contains([]string{"", *provider.Tenant}, identity.Tenant):
		return "", refusal("the identity provider %s cannot sign people in to another tenant than its own", provider.Name)
	case provider.Tenant != nil:
		return *provider.Tenant, nil
	case identity.Tenant != "":
		return identity.Tenant, nil
	}
	owner, err := queries.GetDomainOwner(ctx, directory.EmailDomain(identity.Email))
	if errors.Is(err, store.ErrNotFound) {
		return access.DefaultTenant, nil
	}
	return owner, err
}

func requireTenant(ctx context.Context, queries *store.Queries, provider store.IdentityProvider, tenant string, now time.Time) error {
	if err := directory.CheckTenantName(tenant); err != nil {
		return Refusal(err.Error())
	}
	if !provider.CreateTenants {
		_, err := queries.GetTenant(ctx, tenant)
		if errors.Is(err, store.ErrNotFound) {
			return refusal("there is no tenant %s", tenant)
		}
		return err
	}
	if created, err := queries.EnsureTenant(ctx, tenant); err != nil || created == 0 {
		return err
	}
	return directory.Record(ctx, queries, directory.Event{
		Time: now, Tenant: tenant, Actor: "idp " + provider.Name, Action: "tenant.create", Target: tenant,
	})
}
