// Package fastlane serves the plainest HTTP/1.1 requests itself, and leaves all others to net/http.
//
// For each request, net/http starts a goroutine that watches for the client to leave, and builds and
// copies a good deal that a small call never needs. That is a quarter of what a call through the
// gateway costs. The lane takes a request only if it is small, whole and has one obvious meaning.
// At the first that is not, it hands the connection to net/http with no byte consumed, so HTTP/2,
// chunked uploads, malformed input and every limit on them remain net/http's business.
package fastlane

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// Listener stands before an http.Server, which accepts from it the connections that leave the lane.
type Listener struct {
	net.Listener
	server *http.Server
	base   context.Context

	leaving chan accepted
	conns   sync.WaitGroup

	closed, cutOff   context.Context
	close, cutOffAll context.CancelFunc
}

type accepted struct {
	conn net.Conn
	err  error
}

// Listen starts to serve with server's Handler, BaseContext, IdleTimeout, ReadHeaderTimeout and
// ErrorLog, all of which must be set. Its ResponseWriter flushes and takes deadlines, but sends
// neither trailers nor informational replies, and cannot be hijacked.
func Listen(inner net.Listener, server *http.Server) *Listener {
	l := &Listener{Listener: inner, server: server, leaving: make(chan accepted)}
	l.base = context.WithValue(server.BaseContext(inner), http.ServerContextKey, server)
	l.closed, l.close = context.WithCancel(context.Background())
	l.cutOff, l.cutOffAll = context.WithCancel(context.Background())
	l.conns.Go(l.accept)
	return l
}

func (l *Listener) accept() {
	for {
		socket, err := l.Listener.Accept()
		if err == nil {
			l.conns.Go(newConn(l, socket).serve)
		} else if !l.handOver(accepted{err: err}) { // the server backs off, or gives up
			return
		}
	}
}

func (l *Listener) handOver(next accepted) bool {
	select {
	case l.leaving <- next:
		return true
	case <-l.closed.Done():
		return false
	}
}

// Accept returns the next connection that the lane does not serve.
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case next := <-l.leaving:
		return next.conn, next.err
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

// Close stops accepting. Each connection in the lane is closed as soon as it is idle.
func (l *Listener) Close() error {
	l.close()
	return l.Listener.Close()
}

// Drain waits, after Close, for the lane to empty. If ctx ends first, it cuts off what is left.
func (l *Listener) Drain(ctx context.Context) error {
	defer l.cutOffAll()
	empty := make(chan struct{})
	go func() {
		l.conns.Wait()
		close(empty)
	}()
	select {
	case <-empty:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// replayed is a connection whose first bytes have been read already.
type replayed struct {
	net.Conn
	unread []byte
}

func (r *replayed) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		return r.Conn.Read(p)
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (r *replayed) CloseWrite() error {
	if tcp, ok := r.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
