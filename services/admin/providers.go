package admin

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/rpc"
	"github.com/toolquay/toolquay/internal/store"
)

const providerKind = "identity provider"

type providers struct {
	pb.UnimplementedIdentityProviderServiceServer
	*Service
}

func (s providers) CreateIdentityProvider(ctx context.Context, request *pb.CreateIdentityProviderRequest) (*pb.IdentityProvider, error) {
	return change(ctx, s.Service, func(t tx) (_ *pb.IdentityProvider, err error) {
		idp := request.Idp
		if idp.Tenant, err = t.actor.Within(idp.Tenant); err != nil {
			return nil, err
		}
		if err := t.LockIdentityProviders(ctx); err != nil {
			return nil, err
		}
		switch _, err := t.GetIdentityProvider(ctx, idp.Name); {
		case err == nil:
			return nil, alreadyExists(providerKind, idp.Name)
		case !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
		row, err := t.saveProvider(ctx, idp, store.IdentityProvider{})
		if err != nil {
			return nil, err
		}
		return providerMessage(row), t.record(ctx, idp.Tenant, "idp.create", row.Name, row.Issuer)
	})
}

func (s providers) ListIdentityProviders(ctx context.Context, request *pb.ListIdentityProvidersRequest) (*pb.ListIdentityProvidersResponse, error) {
	page, err := rpc.OpenPage[string](request)
	if err != nil {
		return nil, err
	}
	rows, err := s.config.DB.ListIdentityProviders(ctx, store.ListIdentityProvidersParams{Tenant: request.Tenant, After: page.After, MaxRows: page.MaxRows()})
	listed, next := rpc.ClosePage(page, rows, func(row store.IdentityProvider) string { return row.Name }, providerMessage)
	return &pb.ListIdentityProvidersResponse{Idps: listed, NextPageToken: next}, err
}

func (s providers) GetIdentityProvider(ctx context.Context, request *pb.GetIdentityProviderRequest) (*pb.IdentityProvider, error) {
	row, err := s.read(ctx).provider(ctx, request.Name)
	return providerMessage(row), err
}

func (s providers) UpdateIdentityProvider(ctx context.Context, request *pb.UpdateIdentityProviderRequest) (*pb.IdentityProvider, error) {
	return change(ctx, s.Service, func(t tx) (*pb.IdentityProvider, error) {
		row, err := t.lockProvider(ctx, request.Name)
		if err != nil {
			return nil, err
		}
		idp := providerMessage(row)
		fields, err := rpc.Patch(idp, request.Idp, request.UpdateMask)
		if err != nil {
			return nil, err
		}
		if slices.Contains(fields, "clientSecret") {
			idp.ClientSecret = new(idp.GetClientSecret()) // a cleared secret is an empty one
		}
		if row, err = t.saveProvider(ctx, idp, row); err != nil {
			return nil, err
		}
		return providerMessage(row), t.record(ctx, idp.Tenant, "idp.update", row.Name, fields...)
	})
}

func (s providers) DeleteIdentityProvider(ctx context.Context, request *pb.DeleteIdentityProviderRequest) (*emptypb.Empty, error) {
	return change(ctx, s.Service, func(t tx) (*emptypb.Empty, error) {
		row, err := t.lockProvider(ctx, request.Name)
		if err != nil {
			return nil, err
		}
		if err := t.DeleteIdentityProvider(ctx, row.Name); err != nil {
			return nil, err
		}
		return new(emptypb.Empty), t.record(ctx, orEmpty(row.Tenant), "idp.delete", row.Name, row.Issuer)
	})
}

func (t tx) provider(ctx context.Context, name string) (store.IdentityProvider, error) {
	row, err := t.GetIdentityProvider(ctx, name)
	if err == nil && !t.actor.Administers(orEmpty(row.Tenant)) {
		return store.IdentityProvider{}, rpc.NotFound(providerKind, name)
	}
	return row, missing(err, providerKind, name)
}

// lockProvider finds a provider that the API may change.
func (t tx) lockProvider(ctx context.Context, name string) (store.IdentityProvider, error) {
	if err := t.LockIdentityProviders(ctx); err != nil {
		return store.IdentityProvider{}, err
	}
	row, err := t.provider(ctx, name)
	if err == nil && row.Configured {
		return row, status.Errorf(codes.FailedPrecondition, "%s comes from the start-up settings, such as the chart's identityProviders: change it there", name)
	}
	return row, err
}

// saveProvider checks idp, and writes it over old, which is zero for a new one. The table must be locked.
func (t tx) saveProvider(ctx context.Context, idp *pb.IdentityProvider, old store.IdentityProvider) (store.IdentityProvider, error) {
	if err := settleProvider(idp); err != nil {
		return old, err
	}
	if err := t.checkProviderDomains(ctx, idp); err != nil {
		return old, err
	}
	sealed, vetted := old.SealedClientSecret, old.Vetted
	if idp.Issuer != old.Issuer {
		// The old secret must not be sent to a new issuer by someone who never knew it.
		if old.Name != "" && idp.ClientSecret == nil {
			return old, rpc.Invalid("clientSecret", "must be given again with a new issuer")
		}
		vetted = t.actor.PlatformAdmin
	}
	if idp.ClientSecret != nil || old.Name == "" {
		sealed = directory.SealProviderSecret(t.config.Keyring, idp.Name, idp.GetClientSecret())
	}
	return t.PutIdentityProvider(ctx, store.PutIdentityProviderParams{
		Name: idp.Name, Tenant: nullable(idp.Tenant), Issuer: idp.Issuer, ClientID: idp.ClientId, SealedClientSecret: sealed,
		Domains: idp.Domains, TenantClaim: idp.Claims.GetTenant(), GroupsClaim: idp.Claims.GetGroups(),
		CreateTenants: idp.CreateTenants, Configured: old.Configured, Vetted: vetted,
	})
}

func providerMessage(row store.IdentityProvider) *pb.IdentityProvider {
	return &pb.IdentityProvider{
		Name:          row.Name,
		Issuer:        row.Issuer,
		ClientId:      row.ClientID,
		Tenant:        orEmpty(row.Tenant),
		Domains:       row.Domains,
		Claims:        &pb.IdentityProvider_Claims{Tenant: row.TenantClaim, Groups: row.GroupsClaim},
		CreateTenants: row.CreateTenants,
		Configured:    row.Configured,
		CreateTime:    timestamppb.New(row.CreatedAt),
	}
}
