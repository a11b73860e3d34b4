package telemetry

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
)

// wire keeps each span as a collector would read it, with its resource and scope, by name.
type wire struct {
	spans   map[string]*tracepb.ResourceSpans
	encoded int // uploads that came encoded already
}

func (*wire) Start(context.Context) error { return nil }
func (*wire) Stop(context.Context) error  { return nil }

func (w *wire) UploadTraces(_ context.Context, upload []*tracepb.ResourceSpans) error {
	if len(upload[0].ScopeSpans[0].Spans) == 0 {
		w.encoded++
	}
	var read tracepb.ResourceSpans
	sent, _ := proto.Marshal(upload[0])
	err := proto.Unmarshal(sent, &read)
	for _, scope := range read.ScopeSpans {
		for _, span := range scope.Spans {
			alone := &tracepb.ScopeSpans{Scope: scope.Scope, SchemaUrl: scope.SchemaUrl, Spans: []*tracepb.Span{span}}
			w.spans[span.Name] = &tracepb.ResourceSpans{Resource: read.Resource, SchemaUrl: read.SchemaUrl, ScopeSpans: []*tracepb.ScopeSpans{alone}}
		}
	}
	return err
}

func TestSpansArriveAsTheLibraryWouldSendThem(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	tracer := provider.Tracer("scope", trace.WithInstrumentationVersion("1"), trace.WithSchemaURL("https://example.com/1"))
	state, _ := trace.ParseTraceState("a=b")
	remote := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}, TraceFlags: trace.FlagsSampled, Remote: true})
	record := func(tracer trace.Tracer, parent trace.SpanContext, name string, options ...trace.SpanStartOption) {
		_, span := tracer.Start(trace.ContextWithSpanContext(t.Context(), parent), name, options...)
		if name == "failed" {
			span.SetStatus(codes.Error, "why")
		}
		span.End()
	}
	record(tracer, remote, "number", trace.WithAttributes(attribute.Int("n", 1)))
	record(tracer, trace.SpanContext{}, "root")
	record(tracer, remote, "text", trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(attribute.String("empty", ""), attribute.String("long", strings.Repeat("é", 200))))
	record(tracer, remote, "bad text", trace.WithAttributes(attribute.String("s", "\xff")))
	record(tracer, remote, "linked", trace.WithLinks(trace.Link{SpanContext: remote}))
	record(tracer, remote, "failed")
	record(tracer, remote.WithTraceState(state), "with state")
	record(provider.Tracer("other"), remote, "other scope")

	want, got := &wire{spans: map[string]*tracepb.ResourceSpans{}}, &wire{spans: map[string]*tracepb.ResourceSpans{}}
	library, _ := otlptrace.New(t.Context(), want)
	ours, _ := newSpanEncoder(t.Context(), got)
	for _, exporter := range []sdktrace.SpanExporter{library, ours} {
		if err := exporter.ExportSpans(t.Context(), recorder.Ended()); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want.spans, got.spans, protocmp.Transform()); diff != "" || len(got.spans) != 8 || got.encoded != 1 {
		t.Errorf("%d spans, %d encoded uploads (-library +ours):\n%s", len(got.spans), got.encoded, diff)
	}
}
