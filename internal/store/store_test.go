package store_test

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolquay/toolquay/internal/child"
	"github.com/toolquay/toolquay/internal/store"
	"github.com/toolquay/toolquay/internal/store/storetest"
)

func TestReplicasMigrateTogether(t *testing.T) {
	t.Parallel()
	for name, route := range map[string]func(*testing.T, string) string{
		"directly":          func(_ *testing.T, direct string) string { return direct },
		"through PgBouncer": throughPgBouncer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			databaseURL := route(t, storetest.URL(t))
			var replicas errgroup.Group
			for range 6 {
				replicas.Go(func() error {
					db, err := store.Open(t.Context(), databaseURL)
					if err != nil {
						return err
					}
					defer db.Close()
					for range 20 { // a pooler moves these between its connections
						_, failure := db.GetTenant(t.Context(), "default")
						err = errors.Join(err, failure)
					}
					return err
				})
			}
			if err := replicas.Wait(); err != nil {
				t.Fatal(err)
			}

			var repeated int
			const count = "SELECT count(*) - count(DISTINCT version_id) FROM goose_db_version"
			if err := storetest.Open(t, databaseURL).Pool.QueryRow(t.Context(), count).Scan(&repeated); err != nil || repeated != 0 {
				t.Errorf("%d migrations were applied twice (%v)", repeated, err)
			}
		})
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	databaseURL := storetest.URL(t)
	const future = "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)"
	if _, err := storetest.Open(t, databaseURL).Pool.Exec(t.Context(), future); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open(t.Context(), databaseURL); err == nil || !strings.Contains(err.Error(), "newer toolquay") {
		t.Errorf("error = %v, want one that blames a newer toolquay", err)
	}
}

func TestOpenFailsInOneLineWithoutThePassword(t *testing.T) {
	t.Parallel()
	relay := storetest.NewRelay(t, "postgres://toolquay:hunter2@127.0.0.1/toolquay")
	relay.Cut()
	for databaseURL, want := range map[string]string{
		relay.URL: "cannot reach the database at 127.0.0.1",
		"postgres://toolquay:hunter2@127.0.0.1:port/toolquay": "must look like",
	} {
		_, err := store.Open(t.Context(), databaseURL)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") || strings.Contains(got, "\n") {
			t.Errorf("error = %q, want one line with %q and no password", got, want)
		}
	}
}

// throughPgBouncer puts a pooler in transaction mode, with fewer connections than clients, before a database.
func throughPgBouncer(t *testing.T, direct string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	database, _ := url.Parse(direct)
	port, err := child.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	target := fmt.Sprintf("host=%s port=%s user=%s", database.Hostname(), database.Port(), database.User.Username())
	if password, ok := database.User.Password(); ok {
		target += " password=" + password
	}
	config := fmt.Sprintf("[databases]\n* = %s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\n"+
		"auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\n", target, port)
	if os.Geteuid() == 0 {
		config += "user = nobody\n"
	}
	file := filepath.Join(t.TempDir(), "pgbouncer.ini")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd, output := exec.Command(program, file), new(child.Output)
	cmd.Stderr = output
	pooler, err := child.Start(cmd, child.Ending{Signal: syscall.SIGKILL, Orphaned: syscall.SIGKILL})
	if err != nil {
		t.Fatalf("this test needs PgBouncer: %v", err)
	}
	t.Cleanup(pooler.Stop)

	database.Host = net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	for {
		if conn, err := net.Dial("tcp", database.Host); err == nil {
			conn.Close()
			return database.String()
		}
		select {
		case <-pooler.Done():
			t.Fatalf("PgBouncer ended: %q", output.Tail())
		case <-time.After(20 * time.Millisecond):
		}
	}
}
