package storetest

import (
	"context"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/toolquay/toolquay/internal/store"
)

// Silent returns a database that never answers. It opens no socket, so time passes under synctest.
func Silent(t testing.TB) *store.DB {
	t.Helper()
	config, err := pgxpool.ParseConfig("postgres://127.0.0.1/silent?sslmode=disable")
	if err != nil {
		t.Fatal(err)
	}
	config.ConnConfig.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return &store.DB{Queries: store.New(pool), Pool: pool}
}
