package gateway

import (
	"bytes"
	"net/http"
	"strconv"
	"sync"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/sse"
)

// relay passes the reply to the client, in the form that the pod chose if the client accepts it.
func (r *reply) relay(w http.ResponseWriter) error {
	r.copyHeaders(w.Header())
	if r.streaming && (r.accepts.stream || r.isIdleStream()) {
		return r.relayStream(w)
	}
	if r.streaming {
		answer, err := r.answer()
		if err != nil {
			return err
		}
		return writeBody(w, r.status, jsonContent, answer)
	}
	return r.relayWhole(w)
}

// replyBuffers spare the collector a large object for every large reply.
var replyBuffers = sync.Pool{New: func() any { return new([]byte) }}

const maxPooledBuffer = 4 << 20

func (r *reply) relayWhole(w http.ResponseWriter) error {
	pooled := replyBuffers.Get().(*[]byte)
	r.buffer = *pooled
	defer func() {
		if *pooled = r.buffer; cap(r.buffer) <= maxPooledBuffer {
			replyBuffers.Put(pooled)
		}
	}()

	switch body, isMessage, err := r.whole(); {
	case err != nil:
		return err
	case isMessage && !r.accepts.json && r.status == http.StatusOK:
		return writeBody(w, r.status, streamContent, sse.Message(body).Append(nil))
	case isMessage:
		return writeBody(w, r.status, jsonContent, body)
	case len(body) == 0:
		return writeBody(w, r.status, nil, nil)
	case hasMediaType(string(r.conn.Reply.ContentType()), jsonType):
		return writeBody(w, r.status, jsonContent, body)
	default:
		return writeBody(w, r.status, []string{"text/plain; charset=utf-8"}, body)
	}
}

// copyHeaders passes on the protocol's headers and no others. A pod shares the origin of the
// sign-in pages, so it must not set cookies there, nor speak for the gateway.
func (r *reply) copyHeaders(to http.Header) {
	for name, value := range r.conn.Reply.All() {
		switch {
		case string(name) == envelope.HeaderSession:
			to[envelope.HeaderSession] = []string{r.mcpSession.sealed}
		case string(name) == "Allow" || string(name) == "Retry-After" || bytes.HasPrefix(name, []byte("Mcp-")):
			to.Add(string(name), string(value))
		}
	}
}

func (r *reply) relayStream(w http.ResponseWriter) error {
	stream := openEventStream(w)
	defer stream.close()
	r.conn.BeforeWait = stream.flush
	refused := asRefusal(r.events(stream.write))
	if refused == nil {
		return nil
	}
	// A stream that is merely cut short is resumed or reopened. A call that failed is told so.
	if r.message.IsRequest() && refused.outcome != audit.Cancelled {
		_ = stream.write(sse.Message(refused.response(r.message.ID)))
	}
	return refused.alreadyTold()
}

func writeBody(w http.ResponseWriter, status int, contentType []string, body []byte) error {
	w.Header()["Content-Type"] = contentType
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	if err := writePatiently(w, body); err != nil {
		return errClientLeft.because(err).alreadyTold()
	}
	return nil
}
