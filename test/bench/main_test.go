//go:build bench

// Package bench measures the real gateway, with every check on, beside plain proxies. The proxy
// under test has the second core to itself; the load, the upstream and Postgres share the first.
// It needs Linux, nginx and taskset. docs/performance.md explains the figures.
package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/toolquay/toolquay/internal/kubetest"
)

const loadCore, proxyCore = "0", "1"

var (
	rounds       = flag.Int("rounds", 5, "how many rounds each load gets")
	roundTime    = flag.Duration("round", 2*time.Second, "how long a round lasts")
	floodClients = flag.Int("flood", 6000, "how many clients a flood has")
	profile      = flag.String("profile", "", "write a CPU profile of the gateway to this file")

	cluster kubetest.Cluster
)

func TestMain(m *testing.M) {
	if address := os.Getenv(upstreamVariable); address != "" {
		serveUpstream(address)
	}
	// Children inherit the core, unless they are given another.
	if out, err := exec.Command("taskset", "-apc", loadCore, strconv.Itoa(os.Getpid())).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "taskset: %v: %s", err, out)
		os.Exit(1)
	}
	kubetest.Main(m, &cluster)
}

// table prints its rows, aligned, when the test ends.
func table(t *testing.T, heading string) (row func(format string, args ...any)) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(columns, heading)
	t.Cleanup(func() {
		_ = columns.Flush()
		fmt.Printf("\n%s\n", &text)
	})
	return func(format string, args ...any) { fmt.Fprintf(columns, format+"\n", args...) }
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
