package telemetry

import (
	"bytes"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestLogLinesAreThoseOfSlog(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		if random.IntN(8) > 0 {
			return []string{"tools/call", "a <b> & 'c'", ""}[random.IntN(3)]
		}
		return "a" + []string{string([]byte{byte(random.UintN(256))}), "é", "\u2028"}[random.IntN(3)]
	}
	others := []any{0.0, -1.5, 1e-7, 1e21, math.NaN(), 7, true, time.Second, errors.New("no"), nil}

	var got, want bytes.Buffer
	out := &logBuffer{out: &got}
	ours, slogs := newLogEncoder(out, "gateway"), slog.New(slog.NewJSONHandler(&want, nil)).With("service", "gateway").Handler()
	for i := range 5000 {
		at := time.Unix(1_800_000_000, random.Int64N(1000)*random.Int64N(1e6)).In(time.FixedZone("", 3600*random.IntN(3)))
		if i == 0 {
			at = time.Time{}
		}
		record := slog.NewRecord(at, slog.Level(random.IntN(9)), text(), 0)
		for range random.IntN(10) {
			record.Add(text(), []any{text(), text(), text(), random.ExpFloat64(), others[random.IntN(len(others))]}[random.IntN(5)])
		}
		if err := errors.Join(ours.Handle(t.Context(), record), slogs.Handle(t.Context(), record)); err != nil {
			t.Fatal(err)
		}
		if out.flush(); got.String() != want.String() {
			t.Fatalf("wrote %s where slog writes %s", &got, &want)
		}
		got.Reset()
		want.Reset()
	}
}
