package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
)

// statusClientLeft is nginx's status for a client that did not wait. It is recorded, never read.
const statusClientLeft = 499

// refusal is the gateway's own answer to a request. Its methods return changed copies.
type refusal struct {
	status  int
	outcome audit.Outcome
	// public is the body. Unless MCP has a code for the case, its code is the status.
	public envelope.Error
	// result, if set, is sent in its place.
	result json.RawMessage
	// cause is logged, and never shown.
	cause error

	headerName, headerValue string
	// endsSession is set if the refusal is of the whole MCP session, not only of this request.
	endsSession bool
	// told is set if the reply had begun, so that nothing more can be written.
	told bool
}

var (
	errNoEndpoint    = refuse(http.StatusNotFound, audit.Error, "there is no MCP server here: a server's URL ends in /servers/NAMESPACE/NAME/mcp")
	errForeignOrigin = refuse(http.StatusForbidden, audit.Denied, "pages of this Origin may not call the gateway")
	errClientLeft    = refuse(statusClientLeft, audit.Cancelled, "the client left")
)

func refuse(status int, outcome audit.Outcome, format string, args ...any) *refusal {
	return &refusal{status: status, outcome: outcome, public: envelope.Error{Code: status, Message: fmt.Sprintf(format, args...)}}
}

func unavailable(format string, args ...any) *refusal {
	return refuse(http.StatusServiceUnavailable, audit.Error, format, args...).retryAfter(time.Second)
}

func badGateway(format string, args ...any) *refusal {
	return refuse(http.StatusBadGateway, audit.Error, format, args...)
}

// asRefusal decides what a client may learn of an error. Of an unexpected one, that is nothing.
func asRefusal(err error) *refusal {
	if err == nil {
		return nil
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	if malformed, ok := errors.AsType[*envelope.Error](err); ok {
		return &refusal{status: http.StatusBadRequest, outcome: audit.Error, public: *malformed}
	}
	return refuse(http.StatusInternalServerError, audit.Error, "the gateway failed").because(err)
}

func (r refusal) Error() string {
	if r.cause != nil {
		return r.public.Message + ": " + r.cause.Error()
	}
	return r.public.Message
}

func (r refusal) because(cause error) *refusal {
	r.cause = cause
	return &r
}

func (r refusal) as(outcome audit.Outcome) *refusal {
	r.outcome = outcome
	return &r
}

func (r refusal) endingSession() *refusal {
	r.endsSession = true
	return &r
}

func (r refusal) alreadyTold() *refusal {
	r.told = true
	return &r
}

func (r refusal) withHeader(name, value string) *refusal {
	r.headerName, r.headerValue = name, value
	return &r
}

func (r refusal) retryAfter(wait time.Duration) *refusal {
	seconds := max(1, (wait+time.Second-1)/time.Second)
	return r.withHeader("Retry-After", strconv.Itoa(int(seconds)))
}

// challenge says where to get a token, by RFC 6750 and RFC 9728. The error code may be empty.
func (r refusal) challenge(metadataURL string, scopes []string, code string) *refusal {
	text := fmt.Sprintf("Bearer resource_metadata=%q, scope=%q", metadataURL, strings.Join(scopes, " "))
	if code != "" {
		text += fmt.Sprintf(", error=%q", code)
	}
	return r.withHeader("WWW-Authenticate", text)
}

// write sends the refusal as the answer to the request id, which may be nil.
func (r refusal) write(w http.ResponseWriter, id json.RawMessage) {
	if r.endsSession {
		id = nil // with an id, the Go SDK takes it for one failed call and keeps the session
	}
	if r.headerName != "" {
		w.Header().Set(r.headerName, r.headerValue)
	}
	_ = writeBody(w, r.status, jsonContent, r.response(id))
}

func (r refusal) response(id json.RawMessage) []byte {
	if r.result != nil {
		return envelope.Response(id, r.result)
	}
	return r.public.Response(id)
}
