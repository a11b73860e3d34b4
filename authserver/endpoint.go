package authserver

import (
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/toolquay/toolquay/internal/telemetry"
)

const (
	maxBodyBytes = 64 << 10
	// endpointTimeout turns a database that hangs into a 503.
	endpointTimeout = 8 * time.Second
)

type handlerFunc = func(http.ResponseWriter, *http.Request) error

// endpoint adapts a handler that programs call. These use no cookies, so any origin may call them.
func (s *Server) endpoint(method string, handler handlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), endpointTimeout)
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		allowAnyOrigin(w.Header())
		w.Header().Set("Cache-Control", "no-store")

		var err error
		switch {
		case r.Method == method, r.Method == http.MethodHead && method == http.MethodGet:
			err = handler(w, r)
		case r.Method == http.MethodOptions:
			w.Header().Set("Access-Control-Allow-Methods", method+", OPTIONS")
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, MCP-Protocol-Version, *")
			w.Header().Set("Access-Control-Max-Age", "7200")
			w.WriteHeader(http.StatusNoContent)
		default:
			w.Header().Set("Allow", method+", OPTIONS")
			err = wrongMethod("send a %s request", method)
		}
		if err != nil {
			s.writeError(w, r, err)
		}
	})
}

// writeError takes an error that is not the client's for an outage. A client that heard
// invalid_grant instead would throw away a good token.
func (s *Server) writeError(w http.ResponseWriter, r *http.Request, err error) {
	refusal, ok := errors.AsType[*oauthError](err)
	if !ok {
		s.log.ErrorContext(r.Context(), "oauth request failed", "route", r.Pattern, "error", err, telemetry.TraceID(r.Context()))
		refusal = unavailable("the server cannot reach its database, or is too busy: send the same request again shortly")
	}
	switch refusal.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Basic realm="toolquay"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "2")
	}
	writeJSON(w, refusal.status, refusal)
}

func allowAnyOrigin(header http.Header) {
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has left
}

// parseForm fills r.PostForm.
func parseForm(r *http.Request) error {
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != "application/x-www-form-urlencoded" {
		return invalidRequest("send the parameters in the body, as application/x-www-form-urlencoded")
	}
	if err := r.ParseForm(); err != nil {
		return unreadableBody(err, invalidRequest("the form is malformed: %v", err))
	}
	return checkParams(r.PostForm)
}

// unreadableBody returns the error for a body past the limit if that was the cause, or else malformed.
func unreadableBody(cause error, malformed *oauthError) error {
	if errors.As(cause, new(*http.MaxBytesError)) {
		return tooLarge("the body may have at most %d bytes", maxBodyBytes)
	}
	return malformed
}

// checkParams refuses parameters that are ambiguous, or that are not text.
func checkParams(params url.Values) error {
	for name, values := range params {
		if len(values) > 1 && name != "resource" {
			return invalidRequest("give %s only once", name)
		}
		if !isText(values[0]) {
			return invalidRequest("%s must be UTF-8 text", name)
		}
	}
	return nil
}

// isText reports whether Postgres would take value as text.
func isText(value string) bool { return utf8.ValidString(value) && !strings.ContainsRune(value, 0) }
