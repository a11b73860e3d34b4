package gateway

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/site"
)

// sendPatience is how long a client may take over each unit of a request's body.
const sendPatience = 10 * time.Second

func checkVerb(endpoint site.Endpoint, verb string) error {
	switch {
	case endpoint == site.SSE:
		return wrongVerb("GET")
	case endpoint == site.Messages:
		return wrongVerb("POST")
	case verb != http.MethodPost && verb != http.MethodGet && verb != http.MethodDelete:
		return wrongVerb("GET, POST, DELETE")
	}
	return nil
}

func wrongVerb(allowed string) *refusal {
	return refuse(http.StatusMethodNotAllowed, audit.Error, "this URL takes only %s", allowed).withHeader("Allow", allowed)
}

// read takes in a Streamable HTTP request, and checks that it means only one thing.
func (c *call) read(w http.ResponseWriter, r *http.Request, endpoint site.Endpoint) error {
	if err := checkVerb(endpoint, c.verb); err != nil {
		return err
	}
	c.accepts = acceptedForms(c.header["Accept"])
	c.version = first(c.header, envelope.HeaderVersion)
	if c.verb != http.MethodPost {
		return nil
	}
	if err := c.readMessage(w, r); err != nil {
		return err
	}
	if c.accepts == (forms{}) {
		return refuse(http.StatusNotAcceptable, audit.Error, "Accept must allow %s", acceptBoth)
	}
	if err := c.checkMirrors(); err != nil {
		return err
	}
	return c.requireMirrors()
}

func (c *call) readMessage(w http.ResponseWriter, r *http.Request) error {
	body, err := c.readBody(w, r)
	if err != nil {
		return err
	}
	if c.message, err = envelope.Parse(body); err != nil {
		return err
	}
	if c.params, err = c.message.ReadParams(); err != nil {
		return err
	}
	if c.isMetered() && !c.message.IsRequest() { // it could run, and nobody would learn how it ended
		return envelope.Errorf(envelope.CodeInvalidRequest, "%s is a request, and needs an id", c.message.Method)
	}
	if contentType := first(c.header, "Content-Type"); contentType != "" && !hasMediaType(contentType, jsonType) {
		return refuse(http.StatusUnsupportedMediaType, audit.Error, "Content-Type must be %s", jsonType)
	}
	return nil
}

// readBody reads a unit at a time. Memory is spent only on bytes that have come, and every unit
// after the first needs room.
func (c *call) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > c.config.MaxBody {
		return nil, c.bodyTooLarge()
	}
	// One byte more than is expected shows the end, or that the limit is passed.
	wanted := int(c.config.MaxBody) + 1
	if r.ContentLength >= 0 {
		wanted = int(r.ContentLength) + 1
	}
	controller := http.NewResponseController(w)
	var body []byte
	for err := error(nil); len(body) < wanted; {
		_ = controller.SetReadDeadline(time.Now().Add(sendPatience))
		body, err = appendFrom(r.Body, body, min(wanted, len(body)+unitBytes))
		switch {
		case errors.Is(err, io.EOF) && int64(len(body)) <= c.config.MaxBody:
			_ = controller.SetReadDeadline(time.Time{})
			return body, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, refuse(http.StatusRequestTimeout, audit.Error, "the body came slower than %d KiB in %v", unitBytes>>10, sendPatience)
		case err != nil && !errors.Is(err, io.EOF):
			return nil, refuse(http.StatusBadRequest, audit.Error, "the body broke off").because(err)
		case len(body) < wanted:
			if err := c.takeUnit(); err != nil {
				return nil, err
			}
		}
	}
	return nil, c.bodyTooLarge()
}

// discardRest takes in what is left of a large body once it has been refused. Many clients read no
// reply until they have sent all, and would see a broken connection in place of the 401 or 413.
func discardRest(w http.ResponseWriter, r *http.Request) {
	if r.ProtoMajor > 1 || 0 <= r.ContentLength && r.ContentLength <= unitBytes {
		return // net/http sees to these
	}
	controller := http.NewResponseController(w)
	_ = controller.SetWriteDeadline(time.Now().Add(receivePatience))
	_ = controller.Flush()
	_ = controller.SetReadDeadline(time.Now().Add(sendPatience))
	_, _ = io.Copy(io.Discard, r.Body)
}

func (c *call) bodyTooLarge() *refusal {
	return refuse(http.StatusRequestEntityTooLarge, audit.Error, "the body is larger than the limit of %d bytes", c.config.MaxBody)
}

// appendFrom reads until buffer holds size bytes, or the source ends or fails.
func appendFrom(source io.Reader, buffer []byte, size int) (_ []byte, err error) {
	const firstRead = 2 << 10
	for len(buffer) < size && err == nil {
		if len(buffer) == cap(buffer) {
			buffer = slices.Grow(buffer, cmp.Or(len(buffer), min(size, firstRead)))
		}
		var n int
		n, err = source.Read(buffer[len(buffer):min(size, cap(buffer))])
		buffer = buffer[:len(buffer)+n]
	}
	return buffer, err
}

// checkMirrors refuses headers that say something other than the body, in any era: the gateway
// goes by the body, and whatever lies behind it might go by the headers.
func (c *call) checkMirrors() error {
	for _, mirror := range [...]struct{ header, body string }{
		{envelope.HeaderVersion, cmp.Or(c.params.Version, c.version)},
		{envelope.HeaderMethod, c.message.Method},
		{envelope.HeaderName, c.params.Name},
	} {
		for _, value := range c.header[mirror.header] {
			if mirror.header == envelope.HeaderName && !c.isNamed() {
				break // an extension's name, which the gateway cannot find in the body
			}
			if decoded, ok := envelope.DecodeHeader(value); !ok || decoded != mirror.body {
				return envelope.Errorf(envelope.CodeHeaderMismatch,
					"the %s header says %.200q, but the body says %.200q", mirror.header, value, mirror.body)
			}
		}
	}
	return nil
}

func (c *call) requireMirrors() error {
	if !c.message.IsRequest() || c.params.Version != envelope.Modern {
		return nil
	}
	for _, header := range [...]string{envelope.HeaderVersion, envelope.HeaderMethod, envelope.HeaderName} {
		if len(c.header[header]) == 0 && (header != envelope.HeaderName || c.isMetered()) {
			return envelope.Errorf(envelope.CodeHeaderMismatch, "revision %s requires the %s header", envelope.Modern, header)
		}
	}
	return nil
}

// isNamed reports whether the method is one whose Mcp-Name the specification defines.
func (c *call) isNamed() bool {
	return c.isMetered() || strings.HasPrefix(c.message.Method, envelope.TasksPrefix)
}

// first is Header.Get for a name that is already canonical.
func first(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
