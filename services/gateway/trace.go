package gateway

import (
	"context"
	"encoding/hex"
	"strings"
	"sync"

	"github.com/valyala/fasthttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/telemetry"
)

var serverSpan = trace.WithSpanKind(trace.SpanKindServer)

// startSpan continues the client's trace. A parent in the message outranks one in the headers,
// which is then linked.
func (c *call) startSpan() {
	options := []trace.SpanStartOption{serverSpan, trace.WithTimestamp(c.started)}
	parent := trace.ContextWithSpan(context.Background(), trace.SpanFromContext(c.ctx))
	if first(c.header, "Traceparent") != "" {
		parent = telemetry.Propagator().Extract(parent, propagation.HeaderCarrier(c.header))
	}
	if traceparent, ok := envelope.String(c.params.Traceparent); ok {
		tracestate, _ := envelope.String(c.params.Tracestate)
		options = append(options, trace.WithLinks(trace.LinkFromContext(parent)))
		parent = telemetry.Propagator().Extract(parent, propagation.MapCarrier{"traceparent": traceparent, "tracestate": tracestate})
	}
	_, c.span = c.instruments.tracer.Start(parent, c.spanName(), options...)
}

func (c *call) spanName() string {
	switch c.message.Method {
	case "":
		return c.verb
	case envelope.CallTool, envelope.GetPrompt:
		return c.message.Method + " " + clip(c.params.Name)
	default:
		return clip(c.message.Method)
	}
}

// continueTrace makes the call's span the parent of the pod's, and returns the body to send. The
// body changes only if the client named a parent in it.
func (c *call) continueTrace(out *fasthttp.RequestHeader) []byte {
	span := c.span.SpanContext()
	if !span.IsValid() {
		return c.message.Raw
	}
	traceID, spanID := span.TraceID(), span.SpanID()
	quoted := append(make([]byte, 0, 64), `"00-`...)
	quoted = append(hex.AppendEncode(quoted, traceID[:]), '-')
	quoted = append(hex.AppendEncode(quoted, spanID[:]), '-')
	quoted = append(hex.AppendEncode(quoted, []byte{byte(span.TraceFlags())}), '"')

	out.AddBytesV("Traceparent", quoted[1:len(quoted)-1])
	if state := span.TraceState(); state.Len() > 0 {
		out.Add("Tracestate", state.String())
	}
	if c.params.Traceparent == nil {
		return c.message.Raw
	}
	return envelope.Replace(c.message.Raw, c.params.Traceparent, quoted)
}

// attributeRoom holds attributes only until the span has copied them.
var attributeRoom = sync.Pool{New: func() any { return new([12]attribute.KeyValue) }}

func (c *call) endSpan() {
	if c.span.IsRecording() {
		room := attributeRoom.Get().(*[12]attribute.KeyValue)
		c.span.SetAttributes(c.appendSpanAttributes(room[:0])...)
		attributeRoom.Put(room)
		if c.isServerFault() {
			c.span.SetStatus(codes.Error, "")
		}
	}
	c.span.End(trace.WithTimestamp(c.ended))
}

func (c *call) appendSpanAttributes(attributes []attribute.KeyValue) []attribute.KeyValue {
	add := func(key attribute.Key, value string) {
		if value != "" {
			attributes = append(attributes, key.String(clip(value)))
		}
	}
	add(telemetry.MethodName, c.message.Method)
	add(telemetry.ProtocolVersion, c.version)
	add(telemetry.RequestID, strings.Trim(string(c.message.ID), `"`))
	add(telemetry.SessionID, c.mcpSession.id)
	switch item := c.item(); item.Kind {
	case access.Tool:
		add(telemetry.OperationName, telemetry.ExecuteTool)
		add(telemetry.ToolName, item.Name)
	case access.Prompt:
		add(telemetry.PromptName, item.Name)
	case access.Resource:
		add(telemetry.ResourceURI, item.Name)
	}
	add(telemetry.Transport, "tcp")
	add(telemetry.Server, c.entry.Server)
	add(telemetry.Tenant, c.caller.Tenant)
	if c.outcome != audit.OK {
		add(telemetry.Outcome, string(c.outcome))
	}
	if strings.HasPrefix(c.errorType, "-") {
		add(telemetry.StatusCode, c.errorType)
	}
	if c.isServerFault() {
		add(telemetry.ErrorType, c.errorType)
	}
	return attributes
}

// isServerFault follows the conventions for MCP, by which a caller's mistake is no error of the server.
func (c *call) isServerFault() bool {
	switch c.errorType {
	case "", "-32700", "-32600", "-32601", "-32602", "-32002":
		return false
	default:
		return true
	}
}
