package gateway

import (
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/toolquay/toolquay/internal/telemetry"
)

// maxRecordedName is how much of a name that the caller chose goes into logs, spans and audit.
const maxRecordedName = 256

// record gives a call its span, sample and log line.
func (c *call) record(refused *refusal) {
	if refused != nil && !c.answered {
		c.outcome, c.errorType = refused.outcome, strconv.Itoa(refused.public.Code)
	}
	if c.outcome == outcomeCancelled {
		c.errorType = ""
	}
	if c.span == nil {
		c.startSpan()
	}
	if !c.isWorthRecording() {
		return
	}
	ended := c.config.Now()
	took := ended.Sub(c.started)
	c.endSpan(trace.WithTimestamp(ended))
	c.measure(took)
	c.logLine(ended, took, refused)
}

// isWorthRecording leaves out what only carries other calls along: streams, the ends of sessions,
// and answers to a server's questions. Those count only if the gateway refused them.
func (c *call) isWorthRecording() bool {
	return c.message.Method != "" || c.pod.Addr == "" && c.outcome != outcomeCancelled
}

func (c *call) logLine(ended time.Time, took time.Duration, refused *refusal) {
	handler := c.log.Handler()
	if !handler.Enabled(c.ctx, slog.LevelInfo) {
		return
	}
	// Going to the handler directly saves the logger's search for the source line.
	line := slog.NewRecord(ended, slog.LevelInfo, "call", 0)
	line.AddAttrs(
		slog.String("tenant", c.caller.Tenant),
		slog.String("user", c.caller.User()),
		slog.String("session", c.caller.SessionID),
		slog.String("server", c.serverName()),
		slog.String("method", clip(c.message.Method)),
		slog.String("tool", clip(c.tool())),
		slog.String("outcome", string(c.outcome)),
		telemetry.DurationMS(took),
		slog.String("trace_id", c.span.SpanContext().TraceID().String()),
	)
	if refused != nil {
		line.AddAttrs(slog.Int("status", refused.status), slog.String("reason", refused.Error()))
	}
	_ = handler.Handle(c.ctx, line)
}

// turnAway refuses a request from nobody known. Anyone can send those, so they are only counted.
func (c *call) turnAway(w http.ResponseWriter, refused *refusal) {
	c.instruments.countTurnedAway(c.ctx, refused.status)
	refused.write(w, nil)
}

// serverName is Ref.String, which the caller's session usually has at hand.
func (c *call) serverName() string {
	if names(c.caller.Server, c.server.Ref) {
		return c.caller.Server
	}
	return c.server.Ref.String()
}

func clip(name string) string {
	if len(name) > maxRecordedName {
		name = name[:maxRecordedName] + "…"
	}
	return strings.ToValidUTF8(name, "")
}
