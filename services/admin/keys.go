package admin

import (
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/rpc"
	"github.com/toolquay/toolquay/internal/store"
)

const maxKeysPerUser = 200

type keys struct {
	pb.UnimplementedKeyServiceServer
	*Service
}

func (s keys) CreateKey(ctx context.Context, request *pb.CreateKeyRequest) (*pb.Key, error) {
	return change(ctx, s.Service, func(t tx) (*pb.Key, error) {
		return t.createKey(ctx, request.Tenant, request.Key.User, request.Key)
	})
}

func (s keys) ListKeys(ctx context.Context, request *pb.ListKeysRequest) (*pb.ListKeysResponse, error) {
	t := s.read(ctx)
	if _, err := t.tenant(ctx, request.Tenant); err != nil {
		return nil, err
	}
	filter := store.ListSessionsParams{Tenant: request.Tenant, Email: request.User, Server: request.Server, KeysOnly: true}
	listed, next, err := listSessions(ctx, t, request, filter, keyMessage)
	return &pb.ListKeysResponse{Keys: listed, NextPageToken: next}, err
}

func (s keys) GetKey(ctx context.Context, request *pb.GetKeyRequest) (*pb.Key, error) {
	row, err := s.read(ctx).session(ctx, request.Id, keysOf(request.Tenant))
	return keyMessage(row), err
}

func (s keys) UpdateKey(ctx context.Context, request *pb.UpdateKeyRequest) (*pb.Key, error) {
	return change(ctx, s.Service, func(t tx) (*pb.Key, error) {
		row, err := t.lockSession(ctx, request.Id, keysOf(request.Tenant))
		if err != nil {
			return nil, err
		}
		key := keyMessage(row)
		fields, err := rpc.Patch(key, request.Key, request.UpdateMask)
		if err != nil {
			return nil, err
		}
		if err := t.reviseKey(ctx, &row.Session, key, fields); err != nil {
			return nil, err
		}
		return keyMessage(row), t.saveSession(ctx, row, fields)
	})
}

func (s keys) DeleteKey(ctx context.Context, request *pb.DeleteKeyRequest) (*emptypb.Empty, error) {
	return s.revoke(ctx, request.Id, keysOf(request.Tenant))
}

func keysOf(tenant string) store.ListSessionsParams {
	return store.ListSessionsParams{Tenant: tenant, KeysOnly: true}
}

// createKey makes a key for the user with the given id or email, if any.
func (t tx) createKey(ctx context.Context, tenant, user string, key *pb.Key) (*pb.Key, error) {
	holder, err := t.keyHolder(ctx, tenant, user)
	if err != nil {
		return nil, err
	}
	server, grant, err := t.grantFor(holder, key)
	if err != nil {
		return nil, err
	}
	now := t.config.Now()
	expiry, err := expiryAfter(now, key.GetTtl())
	if err != nil {
		return nil, err
	}
	if holder.user.ID != "" {
		held, err := t.CountUserKeys(ctx, holder.user.ID, now)
		if err != nil {
			return nil, err
		}
		if held >= maxKeysPerUser {
			return nil, status.Errorf(codes.ResourceExhausted, "a user may have %d keys: revoke one first", maxKeysPerUser)
		}
	}
	plain, session, err := directory.CreateKey(ctx, t.Queries, store.CreateKeyParams{
		Tenant: tenant, UserID: nullable(holder.user.ID), KeyName: key.Name, Server: server.String(),
		Scopes: grant.Scopes, Tools: grant.Tools, CreatedAt: now, ExpiresAt: expiry,
	})
	if err != nil {
		return nil, err
	}
	row := sessionRow{Session: session, Email: holder.user.Email}
	created := keyMessage(row)
	created.Key = &plain
	return created, t.recordSession(ctx, row, "create")
}

// reviseKey carries the patched fields of key over to its row.
func (t tx) reviseKey(ctx context.Context, row *store.Session, key *pb.Key, fields []string) error {
	row.KeyName = key.Name
	if slices.Contains(fields, "ttl") {
		var err error
		if row.ExpiresAt, err = expiryAfter(t.config.Now(), key.GetTtl()); err != nil {
			return err
		}
	}
	if slices.Contains(fields, "scopes") && len(key.Scopes) == 0 {
		return errNoScopes
	}
	if !slices.Contains(fields, "scopes") && !slices.Contains(fields, "tools") {
		return nil
	}
	holder, err := t.keyHolder(ctx, row.Tenant, orEmpty(row.UserID))
	if err != nil {
		return err
	}
	_, grant, err := t.grantFor(holder, key)
	row.Scopes, row.Tools = grant.Scopes, grant.Tools
	return err
}

func keyMessage(row sessionRow) *pb.Key {
	session := sessionMessage(row)
	return &pb.Key{
		SessionId:  session.Id,
		Tenant:     session.Tenant,
		Server:     session.Server,
		User:       session.User,
		Scopes:     session.Scopes,
		Tools:      session.Tools,
		Name:       session.Name,
		CreateTime: session.CreateTime,
		ExpireTime: session.ExpireTime,
	}
}
