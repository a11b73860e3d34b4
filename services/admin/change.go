package admin

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/rpc"
	"github.com/toolquay/toolquay/internal/store"
)

// tx is one transaction on behalf of one actor.
type tx struct {
	*store.Queries
	config *Config
	actor  rpc.Actor
}

// change runs work in a transaction, as the actor of the method that was given ctx.
func change[Reply any](ctx context.Context, s *Service, work func(tx) (Reply, error)) (reply Reply, err error) {
	err = s.config.DB.InTx(ctx, func(queries *store.Queries) error {
		reply, err = work(tx{Queries: queries, config: &s.config, actor: rpc.ActorFrom(ctx)})
		return err
	})
	return reply, err
}

// read is for methods that change nothing, and so need no transaction.
func (s *Service) read(ctx context.Context) tx {
	return tx{Queries: s.config.DB.Queries, config: &s.config, actor: rpc.ActorFrom(ctx)}
}

// record notes who did what. It lasts only if the change does.
func (t tx) record(ctx context.Context, tenant, action, target string, details ...string) error {
	return directory.Record(ctx, t.Queries, directory.Event{
		Time:    t.config.Now(),
		Tenant:  tenant,
		Actor:   t.actor.Name,
		Action:  action,
		Target:  target,
		Detail:  strings.Join(details, ", "),
		Address: t.actor.Address,
	})
}

// missing turns the store's "no rows" into the API's "not found".
func missing(err error, kind, name string) error {
	if errors.Is(err, store.ErrNotFound) {
		return rpc.NotFound(kind, name)
	}
	return err
}

// taken turns the violation of a unique index into the API's "already exists".
func taken(err error, kind, name string) error {
	const uniqueViolation = "23505"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == uniqueViolation {
		return alreadyExists(kind, name)
	}
	return err
}

func alreadyExists(kind, name string) error {
	return status.Errorf(codes.AlreadyExists, "the %s %q already exists", kind, name)
}

// nullable is how the store holds a reference that may be absent.
func nullable(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
