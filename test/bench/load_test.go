//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

const connections = 32

// load is one kind of request from many callers, to one process.
type load struct {
	to       *process
	requests [][]byte
	want     []byte
	turn     atomic.Uint64
	clients  []*client // those of flatOut, kept from round to round
}

// newLoad sends every proxy the same bytes, tokens included. Only the gateway changes the reply.
func newLoad(to *process, e exchange, callers []caller) *load {
	l := &load{to: to, want: e.reply}
	if e.filtered != nil && to.gateway != nil {
		l.want = e.filtered
	}
	for _, c := range callers {
		l.requests = append(l.requests, fmt.Appendf(nil, "POST %s/mcp HTTP/1.1\r\nHost: mcp.example.com\r\nAuthorization: Bearer %s\r\n"+
			"Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\nMcp-Protocol-Version: 2025-11-25\r\n"+
			"%sContent-Length: %d\r\n\r\n%s", c.server.Path(), c.bearer, to.extraHeader, len(e.body()), e.body()))
	}
	// In the order of their making, tokens would be kinder to the CPU's caches than real traffic is.
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(callers), func(i, j int) { l.requests[i], l.requests[j] = l.requests[j], l.requests[i] })
	return l
}

// client is one connection.
type client struct {
	*load
	conn   net.Conn
	reader *bufio.Reader
	reply  fasthttp.Response
}

func (l *load) connect() *client {
	conn := must(net.Dial("tcp", l.to.address))
	return &client{load: l, conn: conn, reader: bufio.NewReader(conn)}
}

// call makes the next request, and checks its reply to the byte.
func (c *client) call() error {
	if _, err := c.conn.Write(c.requests[c.turn.Add(1)%uint64(len(c.requests))]); err != nil {
		return err
	}
	if err := c.reply.Read(c.reader); err != nil {
		return err
	}
	if c.reply.StatusCode() != fasthttp.StatusOK || !bytes.Equal(c.reply.Body(), c.want) {
		return fmt.Errorf("HTTP %d: %.200s", c.reply.StatusCode(), c.reply.Body())
	}
	return nil
}

// flatOut keeps every connection busy while more says so, and returns the number of calls.
func (l *load) flatOut(t *testing.T, more func(calls int64) bool) int64 {
	var calls atomic.Int64
	for len(l.clients) < connections {
		l.clients = append(l.clients, l.connect())
	}
	t.Cleanup(l.hangUp)
	var clients sync.WaitGroup
	for _, c := range l.clients {
		clients.Go(func() {
			for more(calls.Load()) {
				if err := c.call(); err != nil {
					t.Errorf("a call to %s failed: %v", l.to.address, err)
					return
				}
				calls.Add(1)
			}
		})
	}
	if clients.Wait(); t.Failed() {
		t.FailNow()
	}
	return calls.Load()
}

// warm uses each token once, so that what follows measures the steady state.
func (l *load) warm(t *testing.T) int64 {
	defer l.hangUp() // the first round may be minutes away
	return l.flatOut(t, func(calls int64) bool { return calls < int64(len(l.requests)) })
}

func (l *load) hangUp() {
	for _, c := range l.clients {
		c.conn.Close()
	}
	l.clients = nil
}

func (l *load) lasting(t *testing.T, duration time.Duration) int64 {
	end := time.Now().Add(duration)
	return l.flatOut(t, func(int64) bool { return time.Now().Before(end) })
}

// paced starts a call every interval, whether or not earlier ones have ended, and returns how long
// each took from its start, sorted.
func (l *load) paced(t *testing.T, interval, duration time.Duration) []time.Duration {
	took := make([]time.Duration, duration/interval)
	idle := make(chan *client, connections)
	for range connections {
		c := l.connect()
		defer c.conn.Close()
		idle <- c
	}
	var calls sync.WaitGroup
	begun := time.Now()
	for i := range took {
		time.Sleep(time.Until(begun.Add(time.Duration(i) * interval)))
		calls.Go(func() {
			started := time.Now()
			c := <-idle
			if err := c.call(); err != nil {
				t.Errorf("a call to %s failed: %v", l.to.address, err)
			}
			took[i] = time.Since(started)
			idle <- c
		})
	}
	calls.Wait()
	slices.Sort(took)
	return took
}
