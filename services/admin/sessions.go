package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/rpc"
	"github.com/toolquay/toolquay/internal/store"
)

type sessionRow = store.ListSessionsRow

var errNoScopes = rpc.Invalid("scopes", "at least one must be left: revoke it instead")

type sessions struct {
	pb.UnimplementedSessionServiceServer
	*Service
}

func (s sessions) ListSessions(ctx context.Context, request *pb.ListSessionsRequest) (*pb.ListSessionsResponse, error) {
	filter := store.ListSessionsParams{Tenant: request.Tenant, Email: request.User, Server: request.Server, ClientID: request.Client}
	listed, next, err := listSessions(ctx, s.read(ctx), request, filter, sessionMessage)
	return &pb.ListSessionsResponse{Sessions: listed, NextPageToken: next}, err
}

func (s sessions) GetSession(ctx context.Context, request *pb.GetSessionRequest) (*pb.Session, error) {
	row, err := s.read(ctx).session(ctx, request.Id, administered(ctx))
	return sessionMessage(row), err
}

func (s sessions) UpdateSession(ctx context.Context, request *pb.UpdateSessionRequest) (*pb.Session, error) {
	return change(ctx, s.Service, func(t tx) (*pb.Session, error) {
		row, err := t.lockSession(ctx, request.Id, administered(ctx))
		if err != nil {
			return nil, err
		}
		wanted := sessionMessage(row)
		fields, err := rpc.Patch(wanted, request.Session, request.UpdateMask)
		if err != nil {
			return nil, err
		}
		if err := narrowSession(&row.Session, wanted); err != nil {
			return nil, err
		}
		return sessionMessage(row), t.saveSession(ctx, row, fields)
	})
}

func (s sessions) DeleteSession(ctx context.Context, request *pb.DeleteSessionRequest) (*emptypb.Empty, error) {
	return s.revoke(ctx, request.Id, administered(ctx))
}

// administered is the filter for the sessions that the calling administrator may see.
func administered(ctx context.Context) store.ListSessionsParams {
	if actor := rpc.ActorFrom(ctx); !actor.PlatformAdmin {
		return store.ListSessionsParams{Tenant: actor.Tenant}
	}
	return store.ListSessionsParams{}
}

func narrowSession(row *store.Session, wanted *pb.Session) error {
	const onlyFewer = "can only be taken away: the user must sign in again to grant more"
	switch {
	case len(wanted.Scopes) == 0:
		return errNoScopes
	case !subset(wanted.Scopes, row.Scopes):
		return rpc.Invalid("scopes", onlyFewer)
	case row.Tools != nil && !subset(wanted.Tools, row.Tools):
		return rpc.Invalid("tools", onlyFewer)
	}
	row.Scopes = distinct(wanted.Scopes)
	if row.Tools != nil || len(wanted.Tools) > 0 {
		row.Tools = append([]string{}, distinct(wanted.Tools)...) // never nil, which is every tool
	}
	return nil
}

func subset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(name string) bool { return !slices.Contains(whole, name) })
}

type sessionKey struct {
	Created time.Time
	ID      string
}

// listSessions takes the filter's email and server as people write them.
func listSessions[Item any](
	ctx context.Context, t tx, request rpc.PageRequest, filter store.ListSessionsParams, convert func(sessionRow) Item,
) ([]Item, string, error) {
	page, err := rpc.OpenPage[sessionKey](request)
	if err != nil {
		return nil, "", err
	}
	if filter.Server != access.ManagementAPI {
		if filter.Server, err = serverFilter(filter.Server); err != nil {
			return nil, "", err
		}
	}
	filter.Email = strings.TrimSpace(filter.Email)
	filter.Now, filter.MaxRows = t.config.Now(), page.MaxRows()
	filter.BeforeTime, filter.BeforeID = page.After.Created, nullable(page.After.ID)
	rows, err := t.ListSessions(ctx, filter)
	items, next := rpc.ClosePage(page, rows, func(row sessionRow) sessionKey { return sessionKey{row.Session.CreatedAt, row.Session.ID} }, convert)
	return items, next, err
}

// session finds a live session among those that filter lets through.
func (t tx) session(ctx context.Context, id string, filter store.ListSessionsParams) (sessionRow, error) {
	notFound := rpc.NotFound(sessionKind(filter.KeysOnly), id)
	if !isUUID(id) {
		return sessionRow{}, notFound
	}
	filter.ID, filter.Now, filter.MaxRows = &id, t.config.Now(), 1
	rows, err := t.ListSessions(ctx, filter)
	if err != nil || len(rows) == 0 {
		return sessionRow{}, cmp.Or(err, notFound)
	}
	return rows[0], nil
}

// lockSession finds a session that the actor may change. It locks the user first, as disabling one does.
func (t tx) lockSession(ctx context.Context, id string, filter store.ListSessionsParams) (sessionRow, error) {
	row, err := t.session(ctx, id, filter)
	if err != nil {
		return row, err
	}
	if row.Session.UserID != nil {
		if _, err := t.lockUser(ctx, row.Session.Tenant, *row.Session.UserID); err != nil {
			return row, err
		}
	}
	row.Session, err = t.LockSession(ctx, id)
	return row, missing(err, sessionKind(filter.KeysOnly), id)
}

func (t tx) saveSession(ctx context.Context, row sessionRow, fields []string) error {
	session := row.Session
	err := t.UpdateSessionGrant(ctx, store.UpdateSessionGrantParams{
		ID: session.ID, KeyName: session.KeyName, Scopes: session.Scopes, Tools: session.Tools, ExpiresAt: session.ExpiresAt,
	})
	if err != nil {
		return err
	}
	return t.record(ctx, session.Tenant, sessionKind(session.KeyHash != nil)+".update", session.ID, fields...)
}

func (s *Service) revoke(ctx context.Context, id string, filter store.ListSessionsParams) (*emptypb.Empty, error) {
	return change(ctx, s, func(t tx) (*emptypb.Empty, error) {
		row, err := t.lockSession(ctx, id, filter)
		if err != nil {
			return nil, err
		}
		if _, err := t.DeleteSession(ctx, id); err != nil {
			return nil, err
		}
		return new(emptypb.Empty), t.recordSession(ctx, row, "delete")
	})
}

// recordSession says whose session it was and for what, because the row will not outlive the record.
func (t tx) recordSession(ctx context.Context, row sessionRow, verb string) error {
	session := row.Session
	return t.record(ctx, session.Tenant, sessionKind(session.KeyHash != nil)+"."+verb, session.ID, session.Server, cmp.Or(row.Email, "no user"))
}

func sessionKind(key bool) string {
	if key {
		return "key"
	}
	return "session"
}

func sessionMessage(row sessionRow) *pb.Session {
	session := &pb.Session{
		Id:         row.Session.ID,
		Tenant:     row.Session.Tenant,
		User:       row.Email,
		Client:     orEmpty(row.Session.ClientID),
		Server:     row.Session.Server,
		Scopes:     row.Session.Scopes,
		Tools:      row.Session.Tools,
		Narrowed:   row.Session.Tools != nil,
		Name:       cmp.Or(row.ClientName, row.Session.KeyName),
		ApiKey:     row.Session.KeyHash != nil,
		CreateTime: timestamppb.New(row.Session.CreatedAt),
	}
	if row.Session.ExpiresAt != nil {
		session.ExpireTime = timestamppb.New(*row.Session.ExpiresAt)
	}
	return session
}
