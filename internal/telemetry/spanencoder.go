package telemetry

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
)

// The field numbers of OTLP's ScopeSpans, Span, KeyValue and AnyValue.
const (
	fieldSpans = 2

	fieldTraceID    = 1
	fieldSpanID     = 2
	fieldParentID   = 4
	fieldName       = 5
	fieldKind       = 6
	fieldStart      = 7
	fieldEnd        = 8
	fieldAttributes = 9
	fieldStatus     = 15
	fieldFlags      = 16

	fieldKey, fieldValue, fieldStringValue = 1, 2, 1
)

// spanEncoder writes plain spans straight into OTLP's wire form. The library's exporter first builds
// a tree of some forty objects for each, which was a tenth of the gateway's CPU. It still exports
// every other span, and its client sends both sorts.
type spanEncoder struct {
	*otlptrace.Exporter
	client otlptrace.Client
	// Batches are exported one at a time, so these are reused.
	batch, span []byte
}

func newSpanEncoder(ctx context.Context, client otlptrace.Client) (sdktrace.SpanExporter, error) {
	exporter, err := otlptrace.New(ctx, client)
	return &spanEncoder{Exporter: exporter, client: client}, err
}

func (e *spanEncoder) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	var first sdktrace.ReadOnlySpan
	var others []sdktrace.ReadOnlySpan
	e.batch = e.batch[:0]
	for _, span := range spans {
		if first == nil && isPlain(span) && hasPlainOrigin(span) {
			first = span
		} else if first == nil || !isPlain(span) || !sameOrigin(span, first) {
			others = append(others, span)
			continue
		}
		e.span = appendSpan(e.span[:0], span)
		e.batch = appendBytes(e.batch, fieldSpans, e.span)
	}
	err := e.Exporter.ExportSpans(ctx, others)
	if first != nil {
		err = errors.Join(err, e.client.UploadTraces(ctx, wrap(first, e.batch)))
	}
	return err
}

// isPlain reports whether appendSpan covers all there is to a span.
func isPlain(span sdktrace.ReadOnlySpan) bool {
	return len(span.Events())+len(span.Links())+span.DroppedAttributes()+span.DroppedEvents()+span.DroppedLinks() == 0 &&
		span.Status() == sdktrace.Status{} && span.SpanContext().TraceState().Len() == 0 &&
		utf8.ValidString(span.Name()) && areText(span.Attributes())
}

func hasPlainOrigin(span sdktrace.ReadOnlySpan) bool {
	scope := span.InstrumentationScope()
	return scope.Attributes.Len() == 0 && areText(span.Resource().Attributes())
}

func sameOrigin(a, b sdktrace.ReadOnlySpan) bool {
	return a.Resource() == b.Resource() && a.InstrumentationScope() == b.InstrumentationScope()
}

func areText(attributes []attribute.KeyValue) bool {
	return !slices.ContainsFunc(attributes, func(a attribute.KeyValue) bool {
		return a.Value.Type() != attribute.STRING || !utf8.ValidString(a.Value.AsString())
	})
}

// wrap puts encoded spans under the resource and scope of one of them. To the protobuf library they
// are unknown fields, which it passes on as they are.
func wrap(origin sdktrace.ReadOnlySpan, encoded []byte) []*tracepb.ResourceSpans {
	process, scope := new(resourcepb.Resource), origin.InstrumentationScope()
	for _, a := range origin.Resource().Attributes() {
		value := &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: a.Value.AsString()}}
		process.Attributes = append(process.Attributes, &commonpb.KeyValue{Key: string(a.Key), Value: value})
	}
	spans := &tracepb.ScopeSpans{Scope: &commonpb.InstrumentationScope{Name: scope.Name, Version: scope.Version}, SchemaUrl: scope.SchemaURL}
	spans.ProtoReflect().SetUnknown(encoded)
	return []*tracepb.ResourceSpans{{Resource: process, ScopeSpans: []*tracepb.ScopeSpans{spans}, SchemaUrl: origin.Resource().SchemaURL()}}
}

func appendSpan(out []byte, span sdktrace.ReadOnlySpan) []byte {
	own, parent := span.SpanContext(), span.Parent()
	traceID, spanID, parentID := own.TraceID(), own.SpanID(), parent.SpanID()
	flags := tracepb.SpanFlags(own.TraceFlags()) | tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK
	if parent.IsRemote() {
		flags |= tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
	}

	out = appendBytes(out, fieldTraceID, traceID[:])
	out = appendBytes(out, fieldSpanID, spanID[:])
	if parentID.IsValid() {
		out = appendBytes(out, fieldParentID, parentID[:])
	}
	out = appendBytes(out, fieldName, span.Name())
	out = protowire.AppendVarint(protowire.AppendTag(out, fieldKind, protowire.VarintType), uint64(span.SpanKind()))
	out = protowire.AppendFixed64(protowire.AppendTag(out, fieldStart, protowire.Fixed64Type), uint64(span.StartTime().UnixNano()))
	out = protowire.AppendFixed64(protowire.AppendTag(out, fieldEnd, protowire.Fixed64Type), uint64(span.EndTime().UnixNano()))
	for _, a := range span.Attributes() {
		text := a.Value.AsString()
		out = appendLength(out, fieldAttributes, fieldSize(len(a.Key))+fieldSize(fieldSize(len(text))))
		out = appendBytes(out, fieldKey, string(a.Key))
		out = appendLength(out, fieldValue, fieldSize(len(text)))
		out = appendBytes(out, fieldStringValue, text)
	}
	out = appendLength(out, fieldStatus, 0)
	return protowire.AppendFixed32(protowire.AppendTag(out, fieldFlags, protowire.Fixed32Type), uint32(flags))
}

func appendBytes[T string | []byte](out []byte, field protowire.Number, value T) []byte {
	return append(appendLength(out, field, len(value)), value...)
}

func appendLength(out []byte, field protowire.Number, length int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(out, protowire.EncodeTag(field, protowire.BytesType)), uint64(length))
}

// fieldSize is the size of a field with a one-byte tag and a value of the given length.
func fieldSize(length int) int { return 1 + protowire.SizeBytes(length) }
