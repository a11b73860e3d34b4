package fastlane

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"sync"
	"time"
)

// maxHeldBytes is how much of a body is held back, so that a short one can go with its length.
const maxHeldBytes = 2 << 10

const unknownLength = -1

// response is the http.ResponseWriter of each request on one connection in turn.
type response struct {
	socket   deadlineWriter
	closing  <-chan struct{}
	header   http.Header
	*buffers // nil until the reply has a status
	progress
}

// buffers are lent to a reply only while it is written, so that thousands of connections share a few.
type buffers struct {
	out  *bufio.Writer
	held []byte
}

var spareBuffers = sync.Pool{New: func() any { return &buffers{out: bufio.NewWriter(nil)} }}

// progress is how far one reply has come.
type progress struct {
	status          int
	typed, last     bool // the handler gave a Content-Type; the connection ends with this reply
	length, written int64
	begun           bool           // the head is complete
	chunks          io.WriteCloser // nil unless the body is chunked
}

func newResponse(socket net.Conn, closing <-chan struct{}) *response {
	return &response{socket: deadlineWriter{Conn: socket}, closing: closing, header: http.Header{}}
}

func (r *response) reset() {
	clear(r.header)
	r.progress, r.socket.wanted = progress{length: unknownLength}, time.Time{}
}

func (r *response) Header() http.Header { return r.header }

// framing are the fields that begin writes.
var framing = map[string]bool{"Content-Length": true, "Transfer-Encoding": true, "Trailer": true, "Connection": true, "Date": true}

func (r *response) WriteHeader(status int) {
	if r.status != 0 || status < http.StatusOK {
		return
	}
	r.status, r.buffers = status, spareBuffers.Get().(*buffers)
	r.out.Reset(&r.socket)
	r.held = r.held[:0]
	_, r.typed = r.header["Content-Type"]
	r.last = r.header.Get("Connection") == "close"
	if declared := r.header["Content-Length"]; len(declared) == 1 {
		if length, err := strconv.ParseUint(declared[0], 10, 63); err == nil {
			r.length = int64(length)
		}
	}
	line := strconv.AppendInt(append(r.out.AvailableBuffer(), "HTTP/1.1 "...), int64(status), 10)
	line = append(append(line, ' '), http.StatusText(status)...)
	line = time.Now().UTC().AppendFormat(append(line, "\r\nDate: "...), http.TimeFormat)
	_, _ = r.out.Write(append(line, "\r\n"...)) // out keeps its first error for Flush
	_ = r.header.WriteSubset(r.out, framing)
}

func (r *response) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	if !r.mayHaveBody() {
		return 0, http.ErrBodyNotAllowed
	}
	if r.written += int64(len(p)); r.length != unknownLength && r.written > r.length {
		return 0, http.ErrContentLength
	}
	if !r.begun && len(r.held)+len(p) <= maxHeldBytes {
		r.held = append(r.held, p...)
		return len(p), nil
	}
	r.begin(p)
	return r.writeBody(p)
}

func (r *response) mayHaveBody() bool {
	return r.status != http.StatusNoContent && r.status != http.StatusNotModified
}

// begin completes the head, and lets go of what was held. next is what will follow that.
func (r *response) begin(next []byte) {
	if r.begun {
		return
	}
	r.begun = true
	head := r.out.AvailableBuffer()
	if !r.typed && r.written > 0 {
		start := append(r.held, next[:min(len(next), maxHeldBytes)]...) //nolint:gocritic // held keeps its length
		head = append(head, "Content-Type: "+http.DetectContentType(start)+"\r\n"...)
	}
	select {
	case <-r.closing:
		r.last = true
	default:
	}
	if r.last {
		head = append(head, "Connection: close\r\n"...)
	}
	switch {
	case !r.mayHaveBody():
		r.length = 0
	case r.length != unknownLength:
		head = append(strconv.AppendInt(append(head, "Content-Length: "...), r.length, 10), "\r\n"...)
	default:
		head = append(head, "Transfer-Encoding: chunked\r\n"...)
		r.chunks = httputil.NewChunkedWriter(r.out)
	}
	_, _ = r.out.Write(append(head, "\r\n"...))
	_, _ = r.writeBody(r.held)
}

func (r *response) writeBody(p []byte) (int, error) {
	if r.chunks != nil {
		return r.chunks.Write(p)
	}
	return r.out.Write(p)
}

func (r *response) Flush() { _ = r.FlushError() }

func (r *response) FlushError() error {
	r.WriteHeader(http.StatusOK)
	r.begin(nil)
	return r.out.Flush()
}

// finish ends the reply, and reports whether another may follow it.
func (r *response) finish() bool {
	r.WriteHeader(http.StatusOK)
	if !r.begun && r.length == unknownLength {
		r.length = r.written
	}
	if r.begin(nil); r.chunks != nil {
		_ = r.chunks.Close()
		_, _ = r.out.WriteString("\r\n")
	}
	err := r.out.Flush()
	r.out.Reset(nil)
	spareBuffers.Put(r.buffers)
	r.buffers = nil
	return err == nil && !r.last && (r.chunks != nil || r.written == r.length)
}

// SetReadDeadline has nothing to do, since the request has been read.
func (r *response) SetReadDeadline(time.Time) error { return nil }

func (r *response) SetWriteDeadline(deadline time.Time) error {
	r.socket.wanted = deadline
	return nil
}

// deadlineWriter sets a deadline only when it comes to a write. Most are lifted before that.
type deadlineWriter struct {
	net.Conn
	wanted, set time.Time
}

func (w *deadlineWriter) Write(p []byte) (int, error) {
	if !w.wanted.Equal(w.set) {
		w.set = w.wanted
		_ = w.SetWriteDeadline(w.set)
	}
	return w.Conn.Write(p)
}
