package admin

import (
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/password"
	"github.com/toolquay/toolquay/internal/rpc"
	"github.com/toolquay/toolquay/internal/store"
)

const minPasswordLength = 8

var errFederated = status.Error(codes.FailedPrecondition, "this user's email and password are kept by their identity provider")

// isUUID accepts only the usual spelling, which is the one that this API returns.
func isUUID(text string) bool {
	return len(text) == len(uuid.Nil.String()) && uuid.Validate(text) == nil
}

// user finds one of a tenant's users by id or by email.
func (t tx) user(ctx context.Context, tenant, name string) (store.User, error) {
	if isUUID(name) {
		row, err := t.GetUser(ctx, name)
		if err == nil && row.Tenant != tenant {
			return store.User{}, rpc.NotFound("user", name)
		}
		return row, missing(err, "user", name)
	}
	rows, err := t.FindUsersByEmail(ctx, tenant, strings.TrimSpace(name))
	switch {
	case err != nil:
		return store.User{}, err
	case len(rows) == 0:
		return store.User{}, rpc.NotFound("user", name)
	case len(rows) > 1:
		return store.User{}, status.Errorf(codes.FailedPrecondition, "several users have the email %q: name one by id", name)
	}
	return rows[0], nil
}

// lockUser finds a user whom the actor may change, or act for.
func (t tx) lockUser(ctx context.Context, tenant, name string) (store.User, error) {
	row, err := t.user(ctx, tenant, name)
	if err != nil {
		return row, err
	}
	if row, err = t.LockUser(ctx, row.ID); err != nil {
		return row, missing(err, "user", name)
	}
	if row.PlatformAdmin && !t.actor.PlatformAdmin {
		return row, status.Errorf(codes.PermissionDenied, "%s administers the platform, and only another who does may manage them", row.Email)
	}
	return row, nil
}

// checkUser returns row with what is wanted of it, if the actor may ask for that.
func (t tx) checkUser(ctx context.Context, row store.User, wanted *pb.User) (store.User, error) {
	if wanted.PlatformAdmin && !t.actor.PlatformAdmin {
		return row, status.Error(codes.PermissionDenied, "only the platform's administrator may set platformAdmin")
	}
	if row.ID == "" || wanted.Email != row.Email {
		if row.Issuer != "" {
			return row, errFederated
		}
		var err error
		if row.Email, err = t.checkEmail(ctx, row.Tenant, wanted.Email); err != nil {
			return row, err
		}
	}
	groups := make([]string, len(wanted.Groups))
	for i, group := range wanted.Groups {
		groups[i] = strings.TrimSpace(group)
		if groups[i] == "" || strings.ContainsFunc(groups[i], unicode.IsControl) {
			return row, rpc.Invalid("groups", "%q is empty, or holds a control character", group)
		}
	}
	row.Groups, row.Admin, row.PlatformAdmin, row.Disabled = distinct(groups), wanted.Admin, wanted.PlatformAdmin, wanted.Disabled
	return row, nil
}

// checkEmail keeps a tenant from taking the addresses of another's people, as local emails are unique.
func (t tx) checkEmail(ctx context.Context, tenant, text string) (string, error) {
	email, err := directory.ParseEmail(text)
	if err != nil {
		return "", rpc.Invalid("email", "%v", err)
	}
	owner, err := t.GetDomainOwner(ctx, directory.EmailDomain(email))
	if errors.Is(err, store.ErrNotFound) {
		return email, nil
	}
	if err == nil && owner != tenant && !t.actor.PlatformAdmin {
		return "", rpc.Invalid("email", "addresses at %s are reserved: ask the platform's administrator", directory.EmailDomain(email))
	}
	return email, err
}

func (t tx) saveUser(ctx context.Context, row store.User) (store.User, error) {
	saved, err := t.UpdateUser(ctx, store.UpdateUserParams{
		ID: row.ID, Email: row.Email, PasswordHash: row.PasswordHash, Groups: row.Groups,
		Admin: row.Admin, PlatformAdmin: row.PlatformAdmin, Disabled: row.Disabled,
	})
	return saved, taken(err, "user", row.Email)
}

// setPassword saves the user, and ends what the old password granted, bar the actor's own session.
func (t tx) setPassword(ctx context.Context, row store.User, hash string) (store.User, error) {
	if row.Issuer != "" {
		return row, errFederated
	}
	row.PasswordHash = hash
	saved, err := t.saveUser(ctx, row)
	if err != nil {
		return row, err
	}
	return saved, t.DeleteSignIns(ctx, row.ID, t.actor.SessionID)
}

func hashOptionalPassword(ctx context.Context, plain string) (string, error) {
	if plain == "" {
		return "", nil
	}
	return hashPassword(ctx, "password", plain)
}

func hashPassword(ctx context.Context, field, plain string) (string, error) {
	if utf8.RuneCountInString(plain) < minPasswordLength || len(plain) > password.MaxLength {
		return "", rpc.Invalid(field, "must have at least %d characters, and at most %d bytes", minPasswordLength, password.MaxLength)
	}
	hash, err := password.Hash(ctx, plain)
	return hash, busy(err)
}

func busy(err error) error {
	if errors.Is(err, password.ErrBusy) {
		return status.Error(codes.Unavailable, err.Error())
	}
	return err
}
