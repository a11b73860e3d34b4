package telemetry_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

func TestSeriesPastTheLimitAreCountedTogether(t *testing.T) {
	signals := start(t, nil)
	counter, _ := signals.Meters.Meter("notes").Int64Counter("notes")
	for i := range 20_001 {
		counter.Add(t.Context(), 1, metric.WithAttributes(attribute.Int("note", i)))
	}
	scrape := httptest.NewRecorder()
	signals.MetricsHandler().ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	metrics := scrape.Body.String()
	if series := strings.Count(metrics, "\nnotes_total{"); series != 20_000 || !strings.Contains(metrics, `notes_total{otel_metric_overflow="true"} 2`) {
		t.Errorf("there are %d series, want 20,000, of which one holds the overflow", series)
	}
}

func TestSeriesPastTwoThousandGoInTheNextRequest(t *testing.T) {
	const label = "a series of this test"
	requests := make(chan int, 2001)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- strings.Count(string(body), label)
	}))
	defer collector.Close()
	signals := start(t, map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL, "OTEL_TRACES_EXPORTER": "none"})
	counter, _ := signals.Meters.Meter("notes").Int64Counter("notes")
	for i := range 2001 {
		counter.Add(t.Context(), 1, metric.WithAttributes(attribute.Int(label, i)))
	}
	err := signals.Meters.(*sdkmetric.MeterProvider).Shutdown(t.Context())
	if err != nil || len(requests) != 2 {
		t.Fatalf("%d requests arrived (%v), want 2", len(requests), err)
	}
	if first, second := <-requests, <-requests; first != 2000 || second != 1 {
		t.Errorf("they hold %d and %d series, want 2,000 and 1", first, second)
	}
}

func TestSpansPastTheQueueAreDroppedAndNobodyWaits(t *testing.T) {
	const queue, batch, name = 16_384, 512, "a span of this test"
	var received atomic.Int64
	back := make(chan struct{})
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		<-back
		received.Add(int64(strings.Count(string(body), name)))
	}))
	defer collector.Close()
	signals := start(t, map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL, "OTEL_METRICS_EXPORTER": "none"})
	tracer := signals.Traces.Tracer("notes")
	for range queue + batch + 1 {
		_, span := tracer.Start(t.Context(), name)
		span.End()
	}
	close(back)
	// Shutdown would not wait long enough on a busy machine.
	if err := signals.Traces.(*sdktrace.TracerProvider).Shutdown(t.Context()); err != nil || received.Load() < queue || received.Load() > queue+batch {
		t.Errorf("%d spans arrived (%v), want those that were queued or on their way", received.Load(), err)
	}
}

type silentCollector struct{ tracetest.NoopExporter }

func (*silentCollector) ExportSpans(ctx context.Context, _ []sdktrace.ReadOnlySpan) error {
	<-ctx.Done()
	return nil
}

func TestAnExitWaitsThreeSecondsForTheCollector(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signals := start(t, nil)
		signals.Traces.(*sdktrace.TracerProvider).RegisterSpanProcessor(sdktrace.NewBatchSpanProcessor(new(silentCollector)))
		_, span := signals.Traces.Tracer("notes").Start(t.Context(), "last")
		span.End()
		stopped := time.Now()
		if err := signals.Shutdown(t.Context()); !errors.Is(err, context.DeadlineExceeded) || time.Since(stopped) != 3*time.Second {
			t.Errorf("got %v after %v", err, time.Since(stopped))
		}
		time.Sleep(time.Minute) // the export that was left behind must end before the test does
	})
}
