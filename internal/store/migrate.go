package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	migrationLock     = 0x746f6f6c71756179 // "toolquay"
	migrationLockPoll = 100 * time.Millisecond
)

// migrate applies pending migrations. Replicas that start together take turns.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	conn := stdlib.OpenDB(*pool.Config().ConnConfig)
	defer conn.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, files)
	if err != nil {
		return err
	}
	return withMigrationLock(ctx, pool, func() error {
		current, newest, err := provider.GetVersions(ctx)
		if err != nil {
			return err
		}
		if current > newest {
			return fmt.Errorf("it was written by a newer toolquay (schema %d, and this one knows %d): upgrade toolquay, or restore a backup", current, newest)
		}
		_, err = provider.Up(ctx)
		return err
	})
}

// withMigrationLock runs work while an otherwise idle transaction holds the lock. Waiters poll, so
// that they do not use up a pooler's connections.
func withMigrationLock(ctx context.Context, pool *pgxpool.Pool, work func() error) error {
	for {
		var locked bool
		err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if err := tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1)", migrationLock).Scan(&locked); err != nil || !locked {
				return err
			}
			return work()
		})
		if err != nil || locked {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(migrationLockPoll):
		}
	}
}
