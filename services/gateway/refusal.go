package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/toolquay/toolquay/internal/envelope"
)

type outcome string

const (
	outcomeOK        outcome = "ok"
	outcomeToolError outcome = "tool_error"
	outcomeError     outcome = "error"
	outcomeDenied    outcome = "denied"
	outcomeLimited   outcome = "limited"
	outcomeCancelled outcome = "cancelled"
)

// statusClientLeft is nginx's status for a client that did not wait. It is recorded, never read.
const statusClientLeft = 499

// refusal is the gateway's own answer to a request. Its methods return changed copies.
type refusal struct {
	status  int
	outcome outcome
	// public is the body. Unless MCP has a code for the case, its code is the status.
	public envelope.Error
	// cause is logged, and never shown.
	cause error

	headerName, headerValue string
	// told is set if the reply had begun, so that nothing more can be written.
	told bool
}

var (
	errNoEndpoint    = refuse(http.StatusNotFound, outcomeError, "there is no MCP server here: a server's URL ends in /servers/NAMESPACE/NAME/mcp")
	errForeignOrigin = refuse(http.StatusForbidden, outcomeDenied, "pages of this Origin may not call the gateway")
	errClientLeft    = refuse(statusClientLeft, outcomeCancelled, "the client left")
)

func refuse(status int, outcome outcome, format string, args ...any) *refusal {
	return &refusal{status: status, outcome: outcome, public: envelope.Error{Code: status, Message: fmt.Sprintf(format, args...)}}
}

func unavailable(format string, args ...any) *refusal {
	return refuse(http.StatusServiceUnavailable, outcomeError, format, args...).retryAfter(time.Second)
}

func badGateway(format string, args ...any) *refusal {
	return refuse(http.StatusBadGateway, outcomeError, format, args...)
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
		return &refusal{status: http.StatusBadRequest, outcome: outcomeError, public: *malformed}
	}
	return refuse(http.StatusInternalServerError, outcomeError, "the gateway failed").because(err)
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

func (r refusal) as(outcome outcome) *refusal {
	r.outcome = outcome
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
	if r.headerName != "" {
		w.Header().Set(r.headerName, r.headerValue)
	}
	w.Header()["Content-Type"] = jsonContent
	w.WriteHeader(r.status)
	_, _ = w.Write(r.public.Response(id))
}
