//go:build soak

package faults

import (
	"flag"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/toolquay/toolquay/internal/store/storetest"
	"github.com/toolquay/toolquay/test/internal/stack"
)

var soakFor = flag.Duration("soak", 30*time.Minute, "how long TestSoak runs")

// allowedGrowth is how far each gauge's median may rise from the second fifth of the run to the last.
var allowedGrowth = map[string]float64{
	"process_resident_memory_bytes": 8 << 20,
	"go_memstats_next_gc_bytes":     8 << 20,
	"go_goroutines":                 10,
	"process_open_fds":              10,
	"postgres_connections":          3,
}

// TestSoak adds churn to the steady load: sessions that come and go, MCP sessions that are abandoned,
// broken replies and short outages.
func TestSoak(t *testing.T) {
	direct := storetest.URL(t)
	relay := storetest.NewRelay(t, direct)
	in := install(t, stack.Options{DatabaseURL: relay.URL})
	db := storetest.Open(t, direct)
	in.Write(t, "stdio.yaml", stack.Manifest(t, "stdio",
		`command: [PUPPET, -transport=stdio], transport: stdio, stdio: {idleTimeout: 2s}, access: {tenants: [acme]}`))
	in.AwaitServer(t, "stdio", `"ready":true`)

	samples := map[string][]float64{}
	for round, end := 1, time.Now().Add(*soakFor); time.Now().Before(end); round++ {
		key := in.Key(t, "acme", "stdio")
		in.Initialize(t, key.Key, "stdio")
		in.Admin(t, http.MethodDelete, "/sessions/"+key.SessionID, nil)
		in.refresh().Must(t, http.StatusOK).Decode(t, &in.tokens)
		in.send(plain, "reset")
		if round%30 == 0 {
			relay.Cut()
			in.await(t, 2, strict, call.unavailable)
			relay.Restore()
			in.awaitHealthy(t)
		}
		time.Sleep(5 * time.Second)

		gauges := scrape(t, in.MetricsURL)
		var connections float64
		const count = "SELECT count(*)::float8 - 1 FROM pg_stat_activity WHERE datname = current_database()"
		if err := db.Pool.QueryRow(t.Context(), count).Scan(&connections); err != nil {
			t.Fatal(err)
		}
		gauges["postgres_connections"] = connections
		for name := range allowedGrowth {
			samples[name] = append(samples[name], gauges[name])
		}
	}
	in.settle(t)

	for name, series := range samples {
		fifth := len(series) / 5
		early, late := median(series[fifth:2*fifth]), median(series[len(series)-fifth:])
		t.Logf("%s: %.0f at first, %.0f early, %.0f late, %.0f at most", name, series[0], early, late, slices.Max(series))
		if early == 0 || late-early > allowedGrowth[name] {
			t.Errorf("%s is missing, or grew by more than %.0f", name, allowedGrowth[name])
		}
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
