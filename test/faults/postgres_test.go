package faults

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/toolquay/toolquay/internal/store/storetest"
	"github.com/toolquay/toolquay/test/internal/stack"
)

func (in *installation) refresh() stack.Reply {
	return in.Token(url.Values{"grant_type": {"refresh_token"}, "refresh_token": {in.tokens.Refresh}})
}

// rideOut holds an installation to what is promised while Postgres is away, and afterwards.
func (in *installation) rideOut(t *testing.T, length time.Duration, begin, end func()) {
	t.Helper()
	before := time.Now()
	begin()
	away := time.Now()
	in.await(t, 2, strict, call.unavailable)
	in.refresh().Must(t, http.StatusServiceUnavailable)
	in.Do(http.MethodGet, "/readyz", "", nil).Must(t, http.StatusOK)
	time.Sleep(length - time.Since(away))
	in.await(t, 3, plain, call.succeeded)
	in.expectAll(t, away, strict, call.unavailable)
	end()

	in.settle(t)
	in.expectAll(t, before, plain, call.succeeded)
	stack.Eventually(t, func() error { return in.refresh().Expect(http.StatusOK) })
}

func TestPostgresStoppedForAMinute(t *testing.T) {
	t.Parallel()
	relay := storetest.NewRelay(t, storetest.URL(t))
	install(t, stack.Options{DatabaseURL: relay.URL}).rideOut(t, time.Minute, relay.Cut, relay.Restore)
}

func TestPostgresFrozen(t *testing.T) {
	t.Parallel()
	relay := storetest.NewRelay(t, storetest.URL(t))
	install(t, stack.Options{DatabaseURL: relay.URL}).rideOut(t, 0, relay.Freeze, relay.Restore)
}

func TestPostgresOutOfConnections(t *testing.T) {
	t.Parallel()
	database, _ := url.Parse(storetest.URL(t))
	superuser := database.String()
	role := "role_" + strings.ToLower(rand.Text()) // limits do not bind a superuser
	execute := func(statements string) {
		ctx := context.WithoutCancel(t.Context())
		conn, err := pgx.Connect(ctx, superuser)
		if err == nil {
			defer conn.Close(ctx)
			_, err = conn.Exec(ctx, strings.ReplaceAll(statements, "$role", role))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	execute("CREATE ROLE $role LOGIN PASSWORD '$role'; GRANT ALL ON SCHEMA public TO $role")
	t.Cleanup(func() { execute("DROP OWNED BY $role; DROP ROLE $role") })
	database.User = url.UserPassword(role, role)

	install(t, stack.Options{DatabaseURL: database.String()}).rideOut(t, 0, func() {
		execute("ALTER ROLE $role CONNECTION LIMIT 0")
		execute("SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE usename = '$role'")
	}, func() { execute("ALTER ROLE $role CONNECTION LIMIT -1") })
}

func TestPostgresRestartedAndKilled(t *testing.T) {
	t.Parallel()
	in := install(t, stack.Options{PrivateDatabase: true})
	before := time.Now()
	for i, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		if err := syscall.Kill(in.postmaster(t), signal); err != nil {
			t.Fatal(err)
		}
		stack.Eventually(t, func() error {
			if restarts := len(in.LogLines("the private Postgres ended")); restarts <= i {
				return fmt.Errorf("%d restarts", restarts)
			}
			return nil
		})
		in.awaitHealthy(t)
	}
	in.settle(t)
	in.expectAll(t, before, plain, call.succeeded)
}

func TestPostgresAwayPastMaxStale(t *testing.T) {
	t.Parallel()
	relay := storetest.NewRelay(t, storetest.URL(t))
	in := install(t, stack.Options{DatabaseURL: relay.URL, Args: []string{"--max-stale", "3s"}})
	relay.Cut()
	in.await(t, 3, plain, call.unavailable)
	relay.Restore()
	// A request whose token cannot be checked is nobody's call, and has no record.
	in.load.settle(t, in.Stack, call.unavailable)
}

func (in *installation) postmaster(t *testing.T) int {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(in.DataDir, "postgres", "data", "postmaster.pid"))
	if err != nil {
		t.Fatal(err)
	}
	return must(strconv.Atoi(strings.Fields(string(content))[0]))
}
