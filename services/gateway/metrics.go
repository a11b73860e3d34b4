package gateway

import (
	"context"
	"errors"
	"slices"

	"github.com/maypok86/otter/v2"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/telemetry"
)

const (
	instrumentationScope = "github.com/toolquay/toolquay/services/gateway"
	maxCachedSeries      = 20_000
)

// knownErrorTypes may be metric labels. A pod is free to make up other codes.
var knownErrorTypes = []string{
	telemetry.ToolError, "-32603", "-32020", "-32021", "-32022", "-32042",
	"400", "403", "404", "405", "406", "408", "413", "415", "429", "500", "502", "503", "504",
}

type instruments struct {
	tracer     trace.Tracer
	duration   metric.Float64Histogram
	turnedAway metric.Int64Counter
	shed       metric.Int64Counter
	// labels saves building, sorting and hashing an attribute set for every call.
	labels *otter.Cache[series, []metric.RecordOption]
}

// series is the labels of one call's sample. Callers cannot add values to any of them.
type series struct {
	server, method, tool, version, errorType string
	outcome                                  audit.Outcome
}

func newInstruments(providers telemetry.Providers) (*instruments, error) {
	meter := providers.Meters.Meter(instrumentationScope)
	duration, durationErr := telemetry.OperationDuration(meter)
	turnedAway, turnedAwayErr := meter.Int64Counter("toolquay.gateway.turned_away", metric.WithUnit("{request}"),
		metric.WithDescription("Requests refused before their caller was known, such as those with no valid token."))
	shed, shedErr := meter.Int64Counter("toolquay.gateway.shed", metric.WithUnit("{request}"),
		metric.WithDescription("Requests refused because the gateway had no room for them."))
	return &instruments{
		tracer:     providers.Traces.Tracer(instrumentationScope),
		duration:   duration,
		turnedAway: turnedAway,
		shed:       shed,
		labels:     otter.Must(&otter.Options[series, []metric.RecordOption]{MaximumSize: maxCachedSeries}),
	}, errors.Join(durationErr, turnedAwayErr, shedErr)
}

func (i *instruments) countTurnedAway(ctx context.Context, status int) {
	i.turnedAway.Add(ctx, 1, metric.WithAttributes(semconv.HTTPResponseStatusCode(status)))
}

func (c *call) measure() {
	if c.refused == errOverloaded {
		c.instruments.shed.Add(context.Background(), 1, metric.WithAttributes(telemetry.Server.String(c.entry.Server)))
	}
	key := c.series()
	labels, ok := c.instruments.labels.GetIfPresent(key)
	if !ok {
		labels = []metric.RecordOption{metric.WithAttributeSet(key.attributes())}
		c.instruments.labels.Set(key, labels)
	}
	c.instruments.duration.Record(context.Background(), c.entry.Duration.Seconds(), labels...)
}

func (c *call) series() series {
	_, knownMethod := methods[c.message.Method]
	tool := c.tool()
	knownTool := tool == "" || slices.ContainsFunc(c.server.Status.Tools, func(t v1alpha1.Tool) bool { return t.Name == tool })
	s := series{
		server:  c.entry.Server,
		method:  otherUnless(knownMethod, c.message.Method),
		tool:    otherUnless(knownTool, tool),
		version: otherUnless(c.version == "" || slices.Contains(envelope.Revisions, c.version), c.version),
		outcome: c.outcome,
	}
	if c.isServerFault() {
		s.errorType = otherUnless(slices.Contains(knownErrorTypes, c.errorType), c.errorType)
	}
	return s
}

func otherUnless(known bool, value string) string {
	if known {
		return value
	}
	return telemetry.Other
}

func (s series) attributes() attribute.Set {
	return attribute.NewSet(slices.DeleteFunc([]attribute.KeyValue{
		telemetry.Server.String(s.server),
		telemetry.MethodName.String(s.method),
		telemetry.ToolName.String(s.tool),
		telemetry.ProtocolVersion.String(s.version),
		telemetry.ErrorType.String(s.errorType),
		telemetry.Outcome.String(string(s.outcome)),
	}, func(label attribute.KeyValue) bool { return label.Value.AsString() == "" })...)
}
