//go:build bench

package bench

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

func TestIdleStreams(t *testing.T) {
	upstream := startUpstream(t)
	in := install(t, upstream, usual)
	newLoad(in.process, smallCall, in.callers).warm(t)

	// A stream over HTTP/1.1 takes two of the gateway's open files. Those that would not fit come over HTTP/2.
	const streams, spareFiles = 10_000, 200
	var files syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files))
	plain := min(streams, int(min(files.Max, 1<<30))-streams-spareFiles)
	if plain < 0 {
		t.Fatalf("this needs %d open files, and the limit is %d", streams+spareFiles, files.Max)
	}
	http1, http2 := new(http.Transport), &http.Transport{Protocols: new(http.Protocols)}
	http2.Protocols.SetUnencryptedHTTP2(true)

	before := in.memory("VmRSS")
	for i := range streams {
		caller, transport := in.callers[i%len(in.callers)], http1
		if i >= plain {
			transport = http2
		}
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+in.address+caller.server.Path()+"/mcp", nil))
		request.Header.Set("Authorization", "Bearer "+caller.bearer)
		reply := must(transport.RoundTrip(request))
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			t.Fatalf("stream %d was answered with %s", i, reply.Status)
		}
	}
	time.Sleep(20 * time.Second) // past the first keep-alive comments
	table(t, "idle streams\tof those, over HTTP/2\tKiB each")("%d\t%d\t%.1f", streams, streams-plain, (in.memory("VmRSS")-before)*1024/streams)
}

// The flooded gateway shares its core with a twin that runs at its peak, so that both meet the same
// drift of the machine. The flood offers two calls for each that the faster of the two completes.
func TestOverload(t *testing.T) {
	const duration = 45 * time.Second
	upstream := startUpstream(t)
	twoTenants := size{servers: 1, tenants: 2, users: 1000, tokens: 1000}
	flooded, twin := install(t, upstream, twoTenants), install(t, upstream, twoTenants)
	from := func(in *installation, tenant string) *load {
		l := newLoad(in.process, smallCall, slices.DeleteFunc(slices.Clone(in.callers), func(c caller) bool { return c.tenant != tenant }))
		l.warm(t)
		return l
	}
	loud, quiet, steady := from(flooded, "tenant-0"), from(flooded, "tenant-1"), from(twin, "tenant-0")
	flood := startFlood(t, loud, *floodClients)

	var running sync.WaitGroup
	var twinCalls atomic.Int64
	var offered, completed, shed, ofPeak float64
	floodedCPU, twinCPU, end := cpuOf(flooded.pid), cpuOf(twin.pid), time.Now().Add(duration)
	running.Go(flooded.startProfile())
	running.Go(func() {
		steady.flatOut(t, func(calls int64) bool {
			twinCalls.Store(calls)
			return time.Now().Before(end)
		})
	})
	running.Go(func() {
		offered = float64(flood.offer(func() int64 { return 2 * max(twinCalls.Load(), flood.completed.Load()) }, end))
		completed, shed = float64(flood.completed.Load()), float64(flood.shed.Load())
		// The flooded one never pauses, and so gets more than half of the core. That must not count for it.
		share := float64(cpuOf(flooded.pid)-floodedCPU) / float64(cpuOf(twin.pid)-twinCPU)
		ofPeak = completed / float64(twinCalls.Load()) / max(1, share)
		flood.clients.Wait()
	})
	took := quiet.paced(t, 50*time.Millisecond, duration)
	running.Wait()

	seconds := duration.Seconds()
	table(t, "offered/s\tcompleted\tof peak\tshed with 503\tfound no connection\tpeak MiB\tquiet tenant's calls\tp50 ms\tp99 ms")(
		"%.0f\t%.0f\t%.0f%%\t%.0f\t%.0f\t%.0f\t%d\t%.0f\t%.0f",
		offered/seconds, completed/seconds, 100*ofPeak, shed/seconds, float64(flood.unsent.Load())/seconds,
		flooded.memory("VmHWM"), len(took), micros(took[len(took)/2])/1000, micros(took[len(took)*99/100])/1000)
}

// flood is a pool of clients that take calls as they arrive, and never back off.
type flood struct {
	arrivals                chan struct{}
	clients                 sync.WaitGroup
	completed, shed, unsent atomic.Int64
}

func startFlood(t *testing.T, l *load, clients int) *flood {
	f := &flood{arrivals: make(chan struct{})}
	for range clients {
		c := l.connect()
		check(c.call())
		f.clients.Go(func() {
			defer c.conn.Close()
			for range f.arrivals {
				switch err := c.call(); {
				case err == nil:
					f.completed.Add(1)
				case c.reply.StatusCode() == fasthttp.StatusServiceUnavailable && c.reply.Header.Peek("Retry-After") != nil:
					f.shed.Add(1)
				default:
					t.Errorf("a call of the flood failed: %v", err)
					return
				}
			}
		})
	}
	return f
}

// offer makes as many calls as are due by now, again and again.
func (f *flood) offer(due func() int64, end time.Time) (offered int64) {
	defer close(f.arrivals)
	for ; time.Now().Before(end); time.Sleep(time.Millisecond) {
		for total := due(); offered < total; offered++ {
			select {
			case f.arrivals <- struct{}{}:
			default:
				f.unsent.Add(1)
			}
		}
	}
	return offered
}
