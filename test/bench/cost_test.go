//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/toolquay/toolquay/internal/kubetest"
)

// settle lets the work that a round leaves behind, such as its last batches, count towards it.
const settle = 1200 * time.Millisecond

// cost is what one round spent, per call.
type cost struct {
	calls                               int64
	perSecond, cpu, postgres, allocated float64
}

func measure(t *testing.T, l *load, proxy *process, in *installation) cost {
	if proxy.pid != in.pid {
		cpu, begun := cpuOf(proxy.pid), time.Now()
		calls := l.lasting(t, *roundTime)
		return cost{calls: calls, perSecond: float64(calls) / time.Since(begun).Seconds(), cpu: micros(cpuOf(proxy.pid)-cpu) / float64(calls)}
	}
	allocated := in.allocations()
	cpu, postgres, begun := cpuOf(in.pid), cpuOf(in.postgresPID), time.Now()
	calls := l.lasting(t, *roundTime)
	took := time.Since(begun)
	time.Sleep(settle)
	return cost{
		calls:     calls,
		perSecond: float64(calls) / took.Seconds(),
		cpu:       micros(cpuOf(in.pid)-cpu) / float64(calls),
		postgres:  micros(cpuOf(in.postgresPID)-postgres) / float64(calls),
		allocated: (in.allocations() - allocated) / float64(calls),
	}
}

func cpu(c cost) float64       { return c.cpu }
func perSecond(c cost) float64 { return c.perSecond }

func TestCost(t *testing.T) {
	upstream := startUpstream(t)
	in := install(t, upstream, usual)
	nginx := startNginx(t, upstream)
	// The fast lane leaves a request with this header to net/http, which shows what the lane is worth.
	withoutLane := &process{name: "toolquay, no fast lane", address: in.address, pid: in.pid, extraHeader: "Pragma: x\r\n"}
	targets := []*process{upstream, nginx, startTraefik(t, upstream), in.process, withoutLane}

	var calls int64
	for _, e := range exchanges {
		t.Run(e.name, func(t *testing.T) {
			loads, costs := map[*process]*load{}, map[*process][]cost{}
			for _, target := range targets {
				loads[target] = newLoad(target, e, in.callers)
			}
			calls += loads[in.process].warm(t)
			for range *rounds {
				for _, target := range targets {
					spent := measure(t, loads[target], target, in)
					if costs[target] = append(costs[target], spent); target.pid == in.pid {
						calls += spent.calls
					}
				}
			}

			row := table(t, e.name+"\tcalls/s\tCPU µs\t× nginx\tPostgres µs\tallocations")
			row("direct\t%.0f\t\t\t\t", median(costs[upstream], perSecond))
			for _, proxy := range targets[1:] {
				spent, more := median(costs[proxy], cpu), "\t"
				if proxy.pid == in.pid {
					more = fmt.Sprintf("%.1f\t%.1f",
						median(costs[proxy], func(c cost) float64 { return c.postgres }), median(costs[proxy], func(c cost) float64 { return c.allocated }))
				}
				row("%s\t%.0f\t%.1f\t%.2f\t%s", proxy.name, median(costs[proxy], perSecond), spent, spent/median(costs[nginx], cpu), more)
			}
		})
	}

	// The figures mean nothing unless the work was done.
	kubetest.Eventually(t, func() error {
		var records int64
		check(in.db.Pool.QueryRow(t.Context(), `SELECT count(*) FROM audit_log WHERE outcome = 'ok'`).Scan(&records))
		if spans := must(strconv.ParseInt(get("http://"+upstream.address+"/spans"), 10, 64)); spans != calls || records != calls {
			return fmt.Errorf("%d calls gave %d spans and %d audit records", calls, spans, records)
		}
		return nil
	})
	fmt.Printf("%d calls gave as many spans and audit records\n", calls)

	if *profile != "" {
		defer in.startProfile()()
		newLoad(in.process, smallCall, in.callers).lasting(t, profileTime)
	}
}

func TestLatency(t *testing.T) {
	upstream := startUpstream(t)
	in := install(t, upstream, usual)
	targets := []*process{upstream, startNginx(t, upstream), startTraefik(t, upstream), in.process}
	newLoad(in.process, smallCall, in.callers).warm(t)
	time.Sleep(settle)
	calm(t, targets)

	took := map[*process][][]time.Duration{}
	for range *rounds {
		for _, target := range targets {
			took[target] = append(took[target], newLoad(target, smallCall, in.callers).paced(t, time.Millisecond, 3**roundTime))
		}
	}
	// Each round is compared with the direct one beside it.
	added := func(proxy *process, percentile int) (sorted []float64) {
		for round, direct := range took[upstream] {
			at := len(direct) * percentile / 100
			sorted = append(sorted, micros(took[proxy][round][at]-direct[at]))
		}
		slices.Sort(sorted)
		return sorted
	}
	row := table(t, "1,000 calls/s\tadded p50 µs\tadded p99 µs\tthat of each round\tresident MiB\tof that, not the program's file")
	for _, proxy := range targets[1:] {
		row("%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f", proxy.name,
			added(proxy, 50)[*rounds/2], added(proxy, 99)[*rounds/2], added(proxy, 99), proxy.memory("VmRSS"), proxy.memory("RssAnon"))
	}
}

func TestScale(t *testing.T) {
	sizes := []size{
		{servers: 100, tenants: 1000, users: 10_000, tokens: 10_000},
		{servers: 1000, tenants: 1000, users: 10_000, tokens: 10_000},
		{servers: 100, tenants: 10_000, users: 10_000, tokens: 10_000},
		{servers: 100, tenants: 1000, users: 10_000, tokens: 100_000},
	}
	upstream := startUpstream(t)
	var installations []*installation
	var loads []*load
	for _, size := range sizes {
		installations = append(installations, install(t, upstream, size))
	}
	for _, in := range installations {
		loads = append(loads, newLoad(in.process, smallCall, in.callers))
	}
	for _, l := range slices.Backward(loads) { // the largest takes so long that the others would be cold again
		l.warm(t)
	}

	// The differences are smaller than the machine's drift, so turns are short. All that a gateway does
	// between its turns counts, or a collection of the larger heap could be missed.
	const turn = 250 * time.Millisecond
	time.Sleep(settle)
	before, calls := make([]time.Duration, len(sizes)), make([]int64, len(sizes))
	for i, in := range installations {
		before[i] = cpuOf(in.pid)
	}
	for range time.Duration(*rounds) * *roundTime / turn {
		for _, i := range rand.Perm(len(sizes)) {
			calls[i] += loads[i].lasting(t, turn)
		}
	}
	time.Sleep(settle)
	spent := make([]float64, len(sizes))
	row := table(t, "servers\ttenants\ttokens\tCPU µs\tchange\tMiB")
	for i, in := range installations {
		spent[i] = micros(cpuOf(in.pid)-before[i]) / float64(calls[i])
		row("%d\t%d\t%d\t%.1f\t%+.0f%%\t%.0f", sizes[i].servers, sizes[i].tenants, sizes[i].tokens, spent[i], 100*(spent[i]/spent[0]-1), in.memory("VmRSS"))
	}
}
