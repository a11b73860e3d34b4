package gateway

import (
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/telemetry"
)

const (
	// maxRecordedName is how much of a name that the caller chose goes into logs, spans and audit.
	maxRecordedName = 256
	// maxRefusedArguments is how much is kept of the arguments of a call that did not run. No limit
	// holds such calls back, so large ones could crowd others' records out of the queue.
	maxRefusedArguments = 4 << 10
)

// record settles how the call ended, and hands it to the recorder. Nothing may change the call afterwards.
func (c *call) record(refused *refusal) {
	if refused != nil && !c.answered {
		c.outcome, c.errorType = refused.outcome, strconv.Itoa(refused.public.Code)
		if refused.result != nil {
			c.errorType = telemetry.ToolError
		}
	}
	if c.outcome == audit.Cancelled {
		c.errorType = ""
	}
	if c.span == nil {
		c.startSpan()
	}
	if !c.isWorthRecording() {
		return
	}
	c.ended, c.refused = c.config.Now(), refused
	c.recorder.add(c)
}

func (c *call) queueRecord() {
	c.fillEntry()
	c.entry.Outcome, c.entry.Duration = c.outcome, c.ended.Sub(c.started)
	if !c.sent && len(c.entry.Arguments) > maxRefusedArguments {
		c.entry.Arguments = slices.Concat(c.entry.Arguments[:maxRefusedArguments], []byte("…"))
	}
	c.config.Audit.Add(c.entry)
}

// commitStrictRecord makes sure that a strict or approved call is on record before it can run.
func (c *call) commitStrictRecord() error {
	if c.ticket.ID == "" && !c.callsToolIn(c.server.Spec.Audit.Strict) {
		return nil
	}
	c.fillEntry()
	if err := c.config.Audit.Begin(c.ctx, &c.entry); err != nil {
		return unavailable("this call must be on record before it runs, and the database is not answering").because(err)
	}
	return nil
}

// fillEntry puts into the audit record what is known before the call ends.
func (c *call) fillEntry() {
	entry := &c.entry
	entry.Time, entry.TraceID = c.started, c.span.SpanContext().TraceID().String()
	entry.Tenant, entry.User, entry.SessionID, entry.Client = c.caller.Tenant, c.caller.User(), c.caller.SessionID, c.caller.ClientID
	entry.Server, entry.Method, entry.Tool = c.server.Ref.String(), clip(c.message.Method), clip(c.tool())
	entry.Approver = c.ticket.DecidedBy
	if c.ticket.ID != "" || c.callsToolIn(c.server.Spec.Audit.Arguments) {
		entry.Arguments = c.params.Arguments
	}
}

func (c *call) callsToolIn(patterns access.Patterns) bool {
	return c.message.Method == envelope.CallTool && patterns.Match(c.params.Name)
}

// isWorthRecording leaves out what only carries other calls along: streams, the ends of sessions,
// and answers to a server's questions. Those count only if the gateway refused them.
func (c *call) isWorthRecording() bool {
	return c.message.Method != "" || !c.sent && c.outcome != audit.Cancelled
}

func (c *call) logLine() {
	handler := c.log.Handler()
	if !handler.Enabled(c.ctx, slog.LevelInfo) {
		return
	}
	// Going to the handler directly saves the logger's search for the source line.
	line := slog.NewRecord(c.ended, slog.LevelInfo, "call", 0)
	line.AddAttrs(
		slog.String("tenant", c.entry.Tenant),
		slog.String("user", c.entry.User),
		slog.String("session", c.entry.SessionID),
		slog.String("server", c.entry.Server),
		slog.String("method", c.entry.Method),
		slog.String("tool", c.entry.Tool),
		slog.String("outcome", string(c.entry.Outcome)),
		telemetry.DurationMS(c.entry.Duration),
		slog.String("trace_id", c.entry.TraceID),
	)
	if c.refused != nil {
		line.AddAttrs(slog.Int("status", c.refused.status), slog.String("reason", c.refused.Error()))
	}
	_ = handler.Handle(c.ctx, line)
}

// turnAway refuses a request from nobody known. Anyone can send those, so they are only counted.
func (c *call) turnAway(w http.ResponseWriter, refused *refusal) {
	c.instruments.countTurnedAway(c.ctx, refused.status)
	refused.write(w, nil)
}

func clip(name string) string {
	if len(name) > maxRecordedName {
		name = name[:maxRecordedName] + "…"
	}
	return strings.ToValidUTF8(name, "")
}
