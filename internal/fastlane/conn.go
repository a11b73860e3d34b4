package fastlane

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// maxRequestBytes is the size of the largest request, header and body, that the lane takes.
	maxRequestBytes = 8 << 10
	// restPatience is how long the lane waits for the rest of a request before it leaves the waiting
	// to net/http.
	restPatience = time.Second
	// watchAfter is how long a request runs before anything looks whether its client has left.
	watchAfter = time.Second
)

// conn is one client's connection, for as long as it stays in the lane.
type conn struct {
	listener *Listener
	socket   net.Conn
	remote   string
	reader   *bufio.Reader
	response *response
	idle     atomic.Bool

	cancel  context.CancelFunc // of the request being served
	watcher *time.Timer
	watched chan struct{} // the watcher has finished
}

func newConn(listener *Listener, socket net.Conn) *conn {
	return &conn{
		listener: listener,
		socket:   socket,
		remote:   socket.RemoteAddr().String(),
		reader:   bufio.NewReaderSize(socket, maxRequestBytes),
		response: newResponse(socket, listener.closed.Done()),
		watched:  make(chan struct{}, 1),
	}
}

func (c *conn) serve() {
	defer context.AfterFunc(c.listener.cutOff, func() { c.socket.Close() })()
	defer context.AfterFunc(c.listener.closed, c.closeIfIdle)()
	base := context.WithValue(c.listener.base, http.LocalAddrContextKey, c.socket.LocalAddr())

	for patience := c.listener.server.ReadHeaderTimeout; c.await(patience); patience = c.listener.server.IdleTimeout {
		var request http.Request
		if !c.read(&request) {
			unread, _ := c.reader.Peek(c.reader.Buffered())
			if c.listener.handOver(accepted{conn: &replayed{Conn: c.socket, unread: unread}}) {
				return
			}
			break
		}
		if !c.answer(base, &request) {
			break
		}
	}
	c.socket.Close()
}

// await waits for the first byte of a request.
func (c *conn) await(patience time.Duration) bool {
	_ = c.socket.SetReadDeadline(time.Now().Add(patience))
	if c.idle.Store(true); c.listener.closed.Err() != nil {
		return false
	}
	_, err := c.reader.Peek(1)
	return c.idle.Swap(false) && err == nil
}

func (c *conn) closeIfIdle() {
	if c.idle.Swap(false) {
		c.socket.Close()
	}
}

// read consumes the next request if it belongs in the lane, and otherwise nothing.
func (c *conn) read(request *http.Request) bool {
	defer func() { _ = c.socket.SetReadDeadline(time.Time{}) }()
	for waiting := false; ; waiting = true {
		buffered, _ := c.reader.Peek(c.reader.Buffered())
		switch size, plain := parse(buffered, request); {
		case !plain || size > maxRequestBytes:
			return false
		case size <= len(buffered):
			request.RemoteAddr = c.remote
			if request.ContentLength > 0 {
				request.Body = newBody(bytes.Clone(buffered[size-int(request.ContentLength) : size]))
			}
			_, _ = c.reader.Discard(size)
			return true
		default:
			if !waiting {
				_ = c.socket.SetReadDeadline(time.Now().Add(restPatience))
			}
			if _, err := c.reader.Peek(size); err != nil {
				return false
			}
		}
	}
}

// answer runs the handler, and reports whether the connection can take another request.
func (c *conn) answer(base context.Context, request *http.Request) (reusable bool) {
	ctx, cancel := context.WithCancel(base)
	defer cancel()
	c.startWatching(cancel)
	defer c.stopWatching()
	defer func() {
		if failure := recover(); failure != nil && failure != http.ErrAbortHandler { //nolint:errorlint // panicked as it is
			c.listener.server.ErrorLog.Printf("panic serving %s: %v\n%s", c.remote, failure, debug.Stack())
		}
	}()
	c.response.reset()
	c.listener.server.Handler.ServeHTTP(c.response, request.WithContext(ctx))
	return c.response.finish()
}

func (c *conn) startWatching(cancel context.CancelFunc) {
	if c.cancel = cancel; c.watcher == nil {
		c.watcher = time.AfterFunc(watchAfter, c.watch)
	} else {
		c.watcher.Reset(watchAfter)
	}
}

// watch cancels the request if its client hangs up.
func (c *conn) watch() {
	_, err := c.reader.Peek(c.reader.Buffered() + 1)
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull) {
		c.cancel()
	}
	c.watched <- struct{}{}
}

func (c *conn) stopWatching() {
	if !c.watcher.Stop() {
		_ = c.socket.SetReadDeadline(time.Unix(1, 0))
		<-c.watched
	}
}
