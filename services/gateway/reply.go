package gateway

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/sse"
	"github.com/toolquay/toolquay/services/gateway/internal/upstream"
)

const (
	// maxReplyBytes is the size of the largest message from a pod, unless requests may be larger.
	maxReplyBytes = 32 << 20
	// endPatience is how long a pod has to end a stream once it has answered.
	endPatience = time.Second
)

// reply is what a pod sends back. No byte of it is handed out before it has been inspected.
type reply struct {
	*call
	conn    *upstream.Conn
	watcher watcher

	status    int
	streaming bool
	body      io.Reader
	buffer    []byte // where whole puts the body
}

func (c *call) awaitReply(conn *upstream.Conn) *reply {
	r := &reply{call: c, conn: conn, body: conn}
	r.watcher.start(c, conn.Abort)
	return r
}

// open looks at the reply's header.
func (r *reply) open() error {
	header := &r.conn.Reply
	r.status = header.StatusCode()
	r.streaming = r.status == http.StatusOK && hasMediaType(string(header.ContentType()), sse.MediaType)
	if r.status/100 == 3 || r.status == http.StatusUnauthorized || r.status == http.StatusProxyAuthRequired {
		// Passed on, these would send the client elsewhere, or to a sign-in that cannot help.
		return badGateway("the server %s answered the gateway with HTTP %d", r.server.Ref, r.status)
	}
	if id := header.Peek(envelope.HeaderSession); len(id) > 0 {
		r.joinMCPSession(id)
	}
	// No encoding was offered, but some servers compress regardless.
	switch encoding := strings.ToLower(string(header.ContentEncoding())); encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		switch unzipped, err := gzip.NewReader(r.conn); {
		case err == nil:
			r.body = unzipped
		case !errors.Is(err, io.EOF): // a 202 has no body, whatever its header says
			return r.broken(err)
		}
	default:
		return badGateway("the server %s used the encoding %.40q, which was not offered", r.server.Ref, encoding)
	}
	r.noteStatus(r.status)
	return nil
}

func (r *reply) close() {
	r.watcher.end()
	r.conn.Release()
	r.touch()
}

func (r *reply) limit() int { return max(maxReplyBytes, int(r.config.MaxBody)) }

// whole reads a reply that is not a stream, and reports whether it is a JSON-RPC message. Clients
// tell a server's era from its other bodies, so those of errors are kept.
func (r *reply) whole() (body []byte, isMessage bool, err error) {
	length := r.conn.Reply.ContentLength()
	if length > r.limit() {
		return nil, false, r.broken(sse.ErrTooLarge)
	}
	r.charge(length)
	r.buffer, err = appendFrom(r.body, slices.Grow(r.buffer[:0], max(0, length+1)), r.limit()+1)
	body = r.buffer
	if len(body) > r.limit() {
		err = sse.ErrTooLarge
	}
	if !errors.Is(err, io.EOF) {
		return nil, false, r.broken(err)
	}
	switch inspected, err := r.inspect(body); {
	case err == nil:
		return inspected, true, nil
	case r.status >= http.StatusBadRequest:
		return body, false, nil
	case len(body) == 0 || !r.message.IsRequest():
		return nil, false, nil
	default:
		return nil, false, badGateway("the server %s did not answer in JSON-RPC", r.server.Ref).because(err)
	}
}

// events hands each event of a stream to emit, until the stream ends or emit fails.
func (r *reply) events(emit func(sse.Event) error) error {
	for reader := sse.NewReader(r.body, r.limit()); ; {
		event, err := reader.Next()
		switch {
		case err != nil && r.answered || errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return r.broken(err)
		}
		if len(event.Data) > 0 {
			if inspected, err := r.inspect(event.Data); err == nil || event.IsMessage() {
				event.Data = inspected // none if it is withheld or unreadable; the id still counts
			}
		}
		if err := emit(event); err != nil {
			return errClientLeft.because(err)
		}
		if r.answered {
			r.conn.Hurry(endPatience)
		}
	}
}

// answer returns the one message that answers the call, whatever form it came in.
func (r *reply) answer() (answer []byte, err error) {
	if !r.streaming {
		return r.wholeAnswer()
	}
	err = r.events(func(event sse.Event) error {
		if r.answered && answer == nil {
			answer = event.Data
		}
		return nil
	})
	if err == nil && answer == nil {
		err = r.unanswered()
	}
	return answer, err
}

// wholeAnswer is answer for a reply that is not a stream.
func (r *reply) wholeAnswer() ([]byte, error) {
	body, isMessage, err := r.whole()
	if err != nil {
		return nil, err
	}
	if !isMessage {
		// The body may repeat arguments, so it goes where no log reads it.
		refused := badGateway("the server %s answered with HTTP %d", r.server.Ref, r.status)
		refused.public.Data = jsonOf(result{"body": fmt.Sprintf("%.200s", body)})
		return nil, refused
	}
	// An error needs no id while its HTTP status ties it to its request. From here on, it does.
	if message, _ := envelope.Skim(body); message.ID == nil && message.Error != nil {
		return envelope.ErrorResponse(r.message.ID, message.Error), nil
	}
	return body, nil
}

func (r *reply) unanswered() *refusal {
	return badGateway("the server %s ended its reply without an answer", r.server.Ref)
}

// broken explains a failure to read the reply.
func (r *reply) broken(err error) error {
	if reason := r.watcher.interruption(); reason != nil {
		return reason
	}
	if errors.Is(err, sse.ErrTooLarge) {
		return badGateway("the server's reply is larger than the limit of %d bytes", r.limit())
	}
	return badGateway("the connection to the server %s broke; the call may have run", r.server.Ref).because(err)
}
