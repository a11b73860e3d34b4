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
	"github.com/toolquay/toolquay/internal/token"
)

const (
	// turn is short, because the machine's speed drifts by more than the differences that matter.
	turn = 500 * time.Millisecond
	// settle lets the work that a load leaves behind, such as its last batches, count towards it.
	settle = 1200 * time.Millisecond
)

// cost is what a load cost, per call.
type cost struct {
	calls                               int64
	perSecond, cpu, postgres, allocated float64
}

// compare runs the loads in turns. All that a proxy does between its turns counts too.
func compare(t *testing.T, loads ...*load) []cost {
	time.Sleep(settle)
	before, calls := make([]cost, len(loads)), make([]int64, len(loads))
	for i, l := range loads {
		before[i] = l.to.spent()
	}
	turns := time.Duration(*rounds) * *roundTime / turn
	for range turns {
		for _, i := range rand.Perm(len(loads)) {
			calls[i] += loads[i].lasting(t, turn)
		}
	}
	time.Sleep(settle)
	costs := make([]cost, len(loads))
	for i, l := range loads {
		after, n := l.to.spent(), float64(calls[i])
		costs[i] = cost{
			calls: calls[i], perSecond: n / (turns * turn).Seconds(),
			cpu: (after.cpu - before[i].cpu) / n, postgres: (after.postgres - before[i].postgres) / n, allocated: (after.allocated - before[i].allocated) / n,
		}
	}
	return costs
}

// spent returns a process's totals so far.
func (p *process) spent() cost {
	total := cost{cpu: micros(cpuOf(p.pid))}
	if p.gateway != nil {
		total.postgres, total.allocated = micros(cpuOf(p.gateway.postgresPID)), p.gateway.allocations()
	}
	return total
}

func TestCost(t *testing.T) {
	upstream := startUpstream(t)
	in, withoutLane := install(t, upstream, usual), install(t, upstream, usual)
	// The fast lane leaves a request with this header to net/http, which shows what the lane is worth.
	withoutLane.name, withoutLane.extraHeader = "toolquay, no fast lane", "Pragma: x\r\n"
	nginx, traefik := startNginx(t, upstream), startTraefik(t, upstream)

	var calls int64
	for _, e := range exchanges {
		t.Run(e.name, func(t *testing.T) {
			loads := []*load{
				newLoad(upstream, e, in.callers), newLoad(nginx, e, in.callers), newLoad(traefik, e, in.callers),
				newLoad(in.process, e, in.callers), newLoad(withoutLane.process, e, withoutLane.callers),
			}
			for _, l := range loads { // a round that is not measured lets each heap grow to its size
				if warmed := l.warm(t) + l.lasting(t, *roundTime); l.to.gateway != nil {
					calls += warmed
				}
			}
			costs := compare(t, loads...)
			calls += costs[3].calls + costs[4].calls

			row := table(t, e.name+"\tcalls/s\tCPU µs\t× nginx\tPostgres µs\tallocations")
			row("direct\t%.0f\t\t\t\t", costs[0].perSecond)
			for i := 1; i < len(loads); i++ {
				proxy, spent, more := loads[i].to, costs[i], "\t"
				if proxy.gateway != nil {
					more = fmt.Sprintf("%.1f\t%.1f", spent.postgres, spent.allocated)
				}
				row("%s\t%.0f\t%.1f\t%.2f\t%s", proxy.name, spent.perSecond, spent.cpu, spent.cpu/costs[1].cpu, more)
			}
		})
	}

	// The figures mean nothing unless the work was done.
	kubetest.Eventually(t, func() error {
		spans, records := must(strconv.ParseInt(get("http://"+upstream.address+"/spans"), 10, 64)), in.records(t)+withoutLane.records(t)
		if spans != calls || records != calls {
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
	var loads []*load
	for _, size := range sizes {
		in := install(t, upstream, size)
		loads = append(loads, newLoad(in.process, smallCall, in.callers))
	}
	// Identities for pods are renewed by time, not by calls. Left to chance, a slow machine would renew
	// one for each measured call and a fast one none. So they are all renewed first, and priced apart.
	smaller, largest := loads[:3], loads[3]
	warmSmaller := func() {
		for _, l := range smaller {
			l.warm(t)
		}
	}
	largest.warm(t)
	time.Sleep(token.IdentityReuse)
	warmSmaller()
	before := cpuOf(largest.to.pid)
	renewed := largest.warm(t)
	renewing := micros(cpuOf(largest.to.pid)-before) / float64(renewed)
	warmSmaller() // or their leases would have gone back

	costs := compare(t, loads...)
	row := table(t, "servers\ttenants\ttokens\tCPU µs\tchange\tMiB")
	for i, size := range sizes {
		row("%d\t%d\t%d\t%.1f\t%+.0f%%\t%.0f", size.servers, size.tenants, size.tokens,
			costs[i].cpu, 100*(costs[i].cpu/costs[0].cpu-1), loads[i].to.memory("VmRSS"))
	}
	table(t, "tokens\tCPU µs of a call that renews its identity\tshare of a core for renewing them all")("%d\t%.1f\t%.1f%%",
		sizes[3].tokens, renewing, 100*(renewing-costs[3].cpu)*float64(sizes[3].tokens)/micros(token.IdentityReuse))
}
