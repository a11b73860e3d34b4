//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strings"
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
	l := newLoad(in.process, smallCall, in.callers)
	l.warm(t)

	// Each stream takes two of the gateway's file descriptors.
	var files syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files))
	streams := int(min(10_000, files.Max/2-100))

	before := in.memory("VmRSS")
	for i := range streams {
		c, caller := l.connect(), in.callers[i%len(in.callers)]
		defer c.conn.Close()
		fmt.Fprintf(c.conn, "GET %s/mcp HTTP/1.1\r\nHost: mcp.example.com\r\nAuthorization: Bearer %s\r\n\r\n", caller.server.Path(), caller.bearer)
		if status := must(c.reader.ReadString('\n')); !strings.Contains(status, " 200 ") {
			t.Fatalf("stream %d was answered with %s", i, status)
		}
	}
	time.Sleep(20 * time.Second) // past the first keep-alive comments
	table(t, "idle streams\tKiB each")("%d\t%.1f", streams, (in.memory("VmRSS")-before)*1024/float64(streams))
}

func TestOverload(t *testing.T) {
	const (
		duration     = 15 * time.Second
		floodClients = 6000
	)
	upstream := startUpstream(t)
	in := install(t, upstream, size{servers: 1, tenants: 2, users: 1000, tokens: 1000})
	from := func(tenant string) *load {
		return newLoad(in.process, smallCall, slices.DeleteFunc(slices.Clone(in.callers), func(c caller) bool { return c.tenant != tenant }))
	}
	loud, quiet := from("tenant-0"), from("tenant-1")
	loud.warm(t)
	quiet.warm(t)

	// One core cannot make twice the calls that another can serve, so the gateway gets only part of its own.
	for range 2 {
		start(t, "busy loop", "", proxyCore, nil, "sh", "-c", "while :; do :; done")
	}
	var peaks []cost
	for range *rounds {
		peaks = append(peaks, measure(t, loud, in.process, in))
	}
	peak := median(peaks, perSecond)

	flood := startFlood(t, loud, floodClients)
	var offering sync.WaitGroup
	var completed, shed, unsent float64
	offering.Go(func() {
		flood.offer(2*peak, duration)
		rate := func(count *atomic.Int64) float64 { return float64(count.Load()) / duration.Seconds() }
		completed, shed, unsent = rate(&flood.completed), rate(&flood.shed), rate(&flood.unsent)
		flood.clients.Wait()
	})
	took := quiet.paced(t, 50*time.Millisecond, duration)
	offering.Wait()

	table(t, "peak calls/s\toffered\tcompleted\tof peak\tshed with 503\tfound no connection\tpeak MiB\tquiet tenant's calls\ttheir p99 ms")(
		"%.0f\t%.0f\t%.0f\t%.0f%%\t%.0f\t%.0f\t%.0f\t%d\t%.0f",
		peak, 2*peak, completed, 100*completed/peak, shed, unsent,
		in.memory("VmHWM"), len(took), micros(took[len(took)*99/100])/1000)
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

func (f *flood) offer(perSecond float64, duration time.Duration) {
	defer close(f.arrivals)
	for begun, offered := time.Now(), 0.0; time.Since(begun) < duration; time.Sleep(time.Millisecond) {
		for due := time.Since(begun).Seconds() * perSecond; offered < due; offered++ {
			select {
			case f.arrivals <- struct{}{}:
			default:
				f.unsent.Add(1)
			}
		}
	}
}
