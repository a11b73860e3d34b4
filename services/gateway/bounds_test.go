package gateway_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestALongNameIsCutInTheLogAndTheSpan(t *testing.T) {
	r := newRig(t)
	r.publish("notes", open, newPod(t, answering(done)))
	kept := strings.Repeat("x", 256)
	r.start().do(ask{as: r.user(), body: callTo(kept + "x")}).expect(200)

	r.logged("tool", kept+"…")
	eventually(t, "the span", func() bool { return len(r.spans.Ended()) > 0 })
	equal(t, "the span has the whole name", strings.Contains(r.spans.Ended()[0].Name(), kept+"x"), false)
}

func TestAPodsHeadersAreBounded(t *testing.T) {
	r := newRig(t)
	g, user := r.start(), r.user()
	for size, status := range map[int]int{7 << 10: 200, 8 << 10: 502} {
		r.publish("notes", open, newPod(t, func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("X-Note", strings.Repeat("x", size))
			answering(done)(w, request)
		}))
		g.do(ask{as: user, body: callTo("echo")}).expect(status)
	}
}
