package upstream

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	maxReplyHeaderBytes = 8 << 10
	// smallBody is copied behind the header, so that both leave in one write.
	smallBody = 4 << 10
)

// The values that fasthttp gives ContentLength when there is none.
const (
	chunked    = -1
	untilClose = -2
)

// Conn carries one exchange at a time: fill Request, Send, look at Reply, Read the body, Release.
type Conn struct {
	// Request comes with the Host that a server on loopback accepts.
	Request fasthttp.RequestHeader
	Reply   fasthttp.ResponseHeader
	// BeforeWait, if set, is called whenever all that the pod has sent so far has been read.
	BeforeWait func()

	pool       *Pool
	addr, host string
	socket     *net.TCPConn
	reader     *bufio.Reader
	outgoing   []byte
	idleSince  time.Time

	chunks   io.Reader // nil unless the body is chunked
	left     int       // of a body with a length
	finished bool      // the body has been read to its end
	spoiled  bool      // the connection cannot carry another exchange
	hurried  bool      // a deadline is set
}

func newConn(pool *Pool, addr string, socket *net.TCPConn) *Conn {
	_, port, _ := net.SplitHostPort(addr)
	conn := &Conn{pool: pool, addr: addr, host: "localhost:" + port, socket: socket}
	conn.reader = bufio.NewReaderSize(readerFunc(conn.readSocket), maxReplyHeaderBytes)
	conn.reset()
	return conn
}

func (c *Conn) reset() {
	c.Request.Reset()
	c.Request.DisableNormalizing()
	c.Request.SetHost(c.host)
	c.BeforeWait, c.chunks, c.finished = nil, nil, false
}

// Send writes the request and reads the header of its reply.
func (c *Conn) Send(body []byte) error {
	// A pod that refuses a request may hang up before it has all of it. Its reply still counts.
	writeErr := c.write(body)
	for c.Reply.SetStatusCode(http.StatusContinue); c.Reply.StatusCode() < http.StatusOK; {
		if err := c.Reply.Read(c.reader); err != nil {
			return cmp.Or(writeErr, err)
		}
	}
	c.Reply.SetNoDefaultContentType(true)
	c.spoiled = writeErr != nil || c.Reply.ConnectionClose()
	switch c.left = c.Reply.ContentLength(); {
	case c.left == 0 || c.Reply.StatusCode() == http.StatusNoContent:
		c.finished = true
	case c.left == chunked:
		c.chunks = httputil.NewChunkedReader(c.reader)
	}
	return nil
}

func (c *Conn) write(body []byte) (err error) {
	if body != nil {
		c.Request.SetContentLength(len(body))
	}
	c.outgoing = c.Request.AppendBytes(c.outgoing[:0])
	if len(body) > smallBody {
		_, err = (&net.Buffers{c.outgoing, body}).WriteTo(c.socket)
		return err
	}
	c.outgoing = append(c.outgoing, body...)
	_, err = c.socket.Write(c.outgoing)
	return err
}

// Read reads the reply's body.
func (c *Conn) Read(p []byte) (n int, err error) {
	switch {
	case c.finished:
		return 0, io.EOF
	case c.left == untilClose:
		return c.reader.Read(p)
	case c.left == chunked:
		if n, err = c.chunks.Read(p); errors.Is(err, io.EOF) {
			c.finished = true
			c.spoiled = c.Reply.ReadTrailer(c.reader) != nil || c.spoiled
		}
		return n, err
	}
	n, err = c.reader.Read(p[:min(len(p), c.left)])
	if c.left -= n; c.left == 0 {
		c.finished = true
		return n, io.EOF
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Hurry gives the pod only so much longer to end the body.
func (c *Conn) Hurry(patience time.Duration) {
	if !c.finished && !c.hurried {
		c.hurried = c.socket.SetReadDeadline(time.Now().Add(patience)) == nil
	}
}

// Abort closes the connection, which tells the pod that nobody is waiting any more. It is the one
// method that another goroutine may call, but only before Release.
func (c *Conn) Abort() { _ = c.socket.Close() }

// Release ends the exchange. The connection is kept if its reply was read to the end.
func (c *Conn) Release() {
	reusable := c.finished && !c.spoiled && c.reader.Buffered() == 0
	if c.hurried {
		c.hurried = false
		reusable = reusable && c.socket.SetReadDeadline(time.Time{}) == nil
	}
	if c.reset(); !reusable || !c.pool.push(c) {
		c.Abort()
	}
}

func (c *Conn) readSocket(p []byte) (int, error) {
	if c.BeforeWait != nil {
		c.BeforeWait()
	}
	return c.socket.Read(p)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
