package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
	"github.com/toolquay/toolquay/internal/password"
	"github.com/toolquay/toolquay/internal/redirecturi"
	"github.com/toolquay/toolquay/internal/rpc"
	"github.com/toolquay/toolquay/internal/secret"
	"github.com/toolquay/toolquay/internal/store"
)

// everyTenant stands in a path for the owner of the clients that every tenant may use.
const everyTenant = "-"

const (
	codeGrant    = "authorization_code"
	refreshGrant = "refresh_token"
	machineGrant = "client_credentials"
)

type clients struct {
	pb.UnimplementedClientServiceServer
	*Service
}

func (s clients) CreateClient(ctx context.Context, request *pb.CreateClientRequest) (*pb.Client, error) {
	return change(ctx, s.Service, func(t tx) (*pb.Client, error) {
		client := request.Client
		owner, err := t.clientOwner(ctx, request.Tenant)
		if err != nil {
			return nil, err
		}
		if client.ClientId != "" && !t.actor.PlatformAdmin {
			return nil, status.Error(codes.PermissionDenied, "only the platform's administrator may choose a clientId")
		}
		if err := settleClient(client, owner); err != nil {
			return nil, err
		}
		var plain, hash string
		if !client.Public {
			plain, hash = newClientSecret()
		}
		row, err := t.CreateTenantClient(ctx, store.CreateTenantClientParams{
			ID: cmp.Or(client.ClientId, uuid.NewString()), Tenant: owner, Name: client.Name, SecretHash: hash,
			RedirectUris: client.RedirectUris, GrantTypes: client.GrantTypes, AllowNoPkce: client.AllowNoPkce,
		})
		if errors.Is(err, store.ErrNotFound) {
			return nil, alreadyExists("client", client.ClientId)
		}
		if err != nil {
			return nil, err
		}
		created := clientMessage(row)
		created.ClientSecret = nullable(plain)
		return created, t.record(ctx, orEmpty(owner), "client.create", row.ID, row.Name)
	})
}

func (s clients) ListClients(ctx context.Context, request *pb.ListClientsRequest) (*pb.ListClientsResponse, error) {
	page, err := rpc.OpenPage[string](request)
	if err != nil {
		return nil, err
	}
	t := s.read(ctx)
	owner, err := t.clientOwner(ctx, request.Tenant)
	if err != nil {
		return nil, err
	}
	rows, err := t.ListClients(ctx, store.ListClientsParams{Tenant: owner, After: page.After, MaxRows: page.MaxRows()})
	listed, next := rpc.ClosePage(page, rows, func(row store.Client) string { return row.ID }, clientMessage)
	return &pb.ListClientsResponse{Clients: listed, NextPageToken: next}, err
}

func (s clients) GetClient(ctx context.Context, request *pb.GetClientRequest) (*pb.Client, error) {
	row, err := findClient(ctx, s.config.DB.GetClient, request.Tenant, request.Id)
	return clientMessage(row), err
}

func (s clients) UpdateClient(ctx context.Context, request *pb.UpdateClientRequest) (*pb.Client, error) {
	return change(ctx, s.Service, func(t tx) (*pb.Client, error) {
		row, err := findClient(ctx, t.LockClient, request.Tenant, request.Id)
		if err != nil {
			return nil, err
		}
		client := clientMessage(row)
		fields, err := rpc.Patch(client, request.Client, request.UpdateMask)
		if err != nil {
			return nil, err
		}
		if err := settleClient(client, row.Tenant); err != nil {
			return nil, err
		}
		if err := t.saveClient(ctx, client, row.SecretHash); err != nil {
			return nil, err
		}
		return client, t.record(ctx, orEmpty(row.Tenant), "client.update", row.ID, fields...)
	})
}

func (s clients) RotateClientSecret(ctx context.Context, request *pb.RotateClientSecretRequest) (*pb.Client, error) {
	return change(ctx, s.Service, func(t tx) (*pb.Client, error) {
		row, err := findClient(ctx, t.LockClient, request.Tenant, request.Id)
		if err != nil {
			return nil, err
		}
		client := clientMessage(row)
		if client.Public {
			return nil, status.Error(codes.FailedPrecondition, "a public client has no secret")
		}
		plain, hash := newClientSecret()
		if err := t.saveClient(ctx, client, hash); err != nil {
			return nil, err
		}
		client.ClientSecret = &plain
		return client, t.record(ctx, orEmpty(row.Tenant), "client.rotate", row.ID)
	})
}

func (s clients) DeleteClient(ctx context.Context, request *pb.DeleteClientRequest) (*emptypb.Empty, error) {
	return change(ctx, s.Service, func(t tx) (*emptypb.Empty, error) {
		row, err := findClient(ctx, t.LockClient, request.Tenant, request.Id)
		if err != nil {
			return nil, err
		}
		if err := t.DeleteClient(ctx, row.ID); err != nil {
			return nil, err
		}
		return new(emptypb.Empty), t.record(ctx, orEmpty(row.Tenant), "client.delete", row.ID, row.Name)
	})
}

func (t tx) clientOwner(ctx context.Context, tenant string) (*string, error) {
	if tenant == everyTenant {
		return nil, nil
	}
	_, err := t.tenant(ctx, tenant)
	return &tenant, err
}

func findClient(ctx context.Context, get func(context.Context, string) (store.Client, error), tenant, id string) (store.Client, error) {
	row, err := get(ctx, id)
	if err == nil && cmp.Or(orEmpty(row.Tenant), everyTenant) != tenant {
		return store.Client{}, rpc.NotFound("client", id)
	}
	return row, missing(err, "client", id)
}

func (t tx) saveClient(ctx context.Context, client *pb.Client, secretHash string) error {
	_, err := t.UpdateTenantClient(ctx, store.UpdateTenantClientParams{
		ID: client.ClientId, Name: client.Name, SecretHash: secretHash,
		RedirectUris: client.RedirectUris, GrantTypes: client.GrantTypes, AllowNoPkce: client.AllowNoPkce,
	})
	return err
}

// settleClient fills in a client's defaults, and refuses one that could not work, or not safely.
func settleClient(client *pb.Client, owner *string) error {
	for _, uri := range client.RedirectUris {
		if err := redirecturi.Judge(uri); err != nil {
			return rpc.Invalid("redirectUris", "%v", err)
		}
	}
	if len(client.GrantTypes) == 0 {
		client.GrantTypes = []string{machineGrant}
		if len(client.RedirectUris) > 0 || client.Public {
			client.GrantTypes = []string{codeGrant, refreshGrant}
		}
	}
	client.Name = strings.TrimSpace(client.Name)
	switch {
	case client.Name == "":
		return rpc.Invalid("name", "is required, because the consent page shows it")
	case slices.Contains(client.GrantTypes, codeGrant) && len(client.RedirectUris) == 0:
		return rpc.Invalid("redirectUris", "%s needs at least one", codeGrant)
	case slices.Contains(client.GrantTypes, machineGrant) && (client.Public || owner == nil):
		return rpc.Invalid("grantTypes", "%s needs a client that has a secret and belongs to one tenant", machineGrant)
	case client.AllowNoPkce && client.Public:
		return rpc.Invalid("allowNoPkce", "a public client always needs PKCE")
	}
	return nil
}

func newClientSecret() (plain, hash string) {
	plain = secret.New(secret.ClientSecret)
	return plain, password.HashRandom(plain)
}

func clientMessage(row store.Client) *pb.Client {
	return &pb.Client{
		ClientId:     row.ID,
		Tenant:       cmp.Or(orEmpty(row.Tenant), everyTenant),
		Name:         row.Name,
		RedirectUris: row.RedirectUris,
		GrantTypes:   row.GrantTypes,
		AllowNoPkce:  row.AllowNoPkce,
		Public:       row.SecretHash == "",
		CreateTime:   timestamppb.New(row.CreatedAt),
	}
}
