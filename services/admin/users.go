package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
	"github.com/toolquay/toolquay/internal/rpc"
	"github.com/toolquay/toolquay/internal/store"
)

type users struct {
	pb.UnimplementedUserServiceServer
	*Service
}

func (s users) CreateUser(ctx context.Context, request *pb.CreateUserRequest) (*pb.User, error) {
	hash, err := hashOptionalPassword(ctx, request.User.GetPassword())
	if err != nil {
		return nil, err
	}
	return change(ctx, s.Service, func(t tx) (*pb.User, error) {
		if _, err := t.tenant(ctx, request.Tenant); err != nil {
			return nil, err
		}
		user, err := t.checkUser(ctx, store.User{Tenant: request.Tenant}, request.User)
		if err != nil {
			return nil, err
		}
		row, err := t.CreateUser(ctx, store.CreateUserParams{
			Tenant: user.Tenant, Email: user.Email, PasswordHash: hash, Groups: user.Groups,
			Admin: user.Admin, PlatformAdmin: user.PlatformAdmin, Disabled: user.Disabled,
		})
		if err != nil {
			return nil, taken(err, "user", user.Email)
		}
		return userMessage(row), t.record(ctx, row.Tenant, "user.create", row.Email)
	})
}

type userKey struct {
	Email, ID string
}

func (s users) ListUsers(ctx context.Context, request *pb.ListUsersRequest) (*pb.ListUsersResponse, error) {
	page, err := rpc.OpenPage[userKey](request)
	if err != nil {
		return nil, err
	}
	t := s.read(ctx)
	if _, err := t.tenant(ctx, request.Tenant); err != nil {
		return nil, err
	}
	rows, err := t.ListUsers(ctx, store.ListUsersParams{
		Tenant: request.Tenant, Search: strings.TrimSpace(request.Search), InGroup: request.Group,
		AfterEmail: page.After.Email, AfterID: cmp.Or(page.After.ID, uuid.Nil.String()), MaxRows: page.MaxRows(),
	})
	listed, next := rpc.ClosePage(page, rows, func(row store.User) userKey { return userKey{row.Email, row.ID} }, userMessage)
	return &pb.ListUsersResponse{Users: listed, NextPageToken: next}, err
}

func (s users) GetUser(ctx context.Context, request *pb.GetUserRequest) (*pb.User, error) {
	row, err := s.read(ctx).user(ctx, request.Tenant, request.Id)
	return userMessage(row), err
}

func (s users) UpdateUser(ctx context.Context, request *pb.UpdateUserRequest) (*pb.User, error) {
	// Hashing is slow, so it comes before any lock.
	hash, err := hashOptionalPassword(ctx, request.User.GetPassword())
	if err != nil {
		return nil, err
	}
	return change(ctx, s.Service, func(t tx) (*pb.User, error) {
		row, err := t.lockUser(ctx, request.Tenant, request.Id)
		if err != nil {
			return nil, err
		}
		wanted := userMessage(row)
		fields, err := rpc.Patch(wanted, request.User, request.UpdateMask)
		if err != nil {
			return nil, err
		}
		if row, err = t.checkUser(ctx, row, wanted); err != nil {
			return nil, err
		}
		if slices.Contains(fields, "password") {
			row, err = t.setPassword(ctx, row, hash)
		} else {
			row, err = t.saveUser(ctx, row)
		}
		if err != nil {
			return nil, err
		}
		return userMessage(row), t.record(ctx, row.Tenant, "user.update", row.Email, fields...)
	})
}

func (s users) DeleteUser(ctx context.Context, request *pb.DeleteUserRequest) (*emptypb.Empty, error) {
	return change(ctx, s.Service, func(t tx) (*emptypb.Empty, error) {
		row, err := t.lockUser(ctx, request.Tenant, request.Id)
		if err != nil {
			return nil, err
		}
		if err := t.DeleteUser(ctx, row.ID); err != nil {
			return nil, err
		}
		return new(emptypb.Empty), t.record(ctx, row.Tenant, "user.delete", row.Email)
	})
}

func (s users) ListGroups(ctx context.Context, request *pb.ListGroupsRequest) (*pb.ListGroupsResponse, error) {
	page, err := rpc.OpenPage[string](request)
	if err != nil {
		return nil, err
	}
	t := s.read(ctx)
	if _, err := t.tenant(ctx, request.Tenant); err != nil {
		return nil, err
	}
	rows, err := t.ListGroups(ctx, store.ListGroupsParams{Tenant: request.Tenant, After: page.After, MaxRows: page.MaxRows()})
	listed, next := rpc.ClosePage(page, rows,
		func(row store.ListGroupsRow) string { return row.Name },
		func(row store.ListGroupsRow) *pb.Group { return &pb.Group{Name: row.Name, Members: row.Members} })
	return &pb.ListGroupsResponse{Groups: listed, NextPageToken: next}, err
}

func userMessage(row store.User) *pb.User {
	return &pb.User{
		Id:            row.ID,
		Tenant:        row.Tenant,
		Email:         row.Email,
		Groups:        row.Groups,
		Admin:         row.Admin,
		PlatformAdmin: row.PlatformAdmin,
		Disabled:      row.Disabled,
		Issuer:        row.Issuer,
		CreateTime:    timestamppb.New(row.CreatedAt),
	}
}
