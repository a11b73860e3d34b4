package faults

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/toolquay/toolquay/test/internal/stack"
)

// The tests of each limit are beside its code. This one holds the whole program to a cap while they act.
const memoryCap = 512 << 20

func TestEndlessInputIsRefusedInBoundedMemory(t *testing.T) {
	t.Parallel()
	in := install(t, stack.Options{})
	start := time.Now()

	const chunked = "Transfer-Encoding: chunked\r\n\r\n7fffffffffff\r\n"
	const asJSON, asForm = "Content-Type: application/json\r\n" + chunked, "Content-Type: application/x-www-form-urlencoded\r\n" + chunked
	for _, door := range []struct {
		path, bearer, opening string
		status                int
	}{
		{stack.Path("notes"), in.token, "Cookie: ", http.StatusRequestHeaderFieldsTooLarge},
		{stack.Path("notes"), "unknown", asJSON, http.StatusUnauthorized},
		{stack.Path("notes"), in.token, asJSON, http.StatusRequestEntityTooLarge},
		{"/register", "", asJSON, http.StatusRequestEntityTooLarge},
		{"/token", "", asForm, http.StatusRequestEntityTooLarge},
		{"/revoke", "", asForm, http.StatusRequestEntityTooLarge},
		{"/login", "", asForm, http.StatusBadRequest},
		{"/api/v1/tenants", in.AdminToken, asJSON + `{"name":"`, http.StatusBadRequest},
	} {
		if status, err := in.postWithoutEnd(door.path, door.bearer, door.opening); status != door.status {
			t.Errorf("%s with %q: got %d (%v), want %d", door.path, door.opening, status, err, door.status)
		}
	}
	for _, fault := range []string{"endless-header", "endless-body", "endless-event"} {
		if c := in.send(plain, fault); c.succeeded() || !strings.Contains(c.reply.Body, `"error"`) {
			t.Errorf("%s: %s, want an error", fault, c)
		}
	}

	// The runtime never lowers this figure, so it is the peak.
	peak := scrape(t, in.MetricsURL)["go_memstats_sys_bytes"]
	t.Logf("memory peaked at %.0f MiB", peak/(1<<20))
	if peak == 0 || peak > memoryCap {
		t.Errorf("want at most %d MiB", memoryCap>>20)
	}
	in.settle(t)
	in.expectAll(t, start, strict, call.succeeded)
}

// postWithoutEnd begins a request, and goes on sending until it is answered.
func (in *installation) postWithoutEnd(path, bearer, opening string) (status int, err error) {
	host := strings.TrimPrefix(in.URL, "http://")
	conn, err := net.Dial("tcp", host)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	go func() {
		filler := strings.Repeat("x", 64<<10)
		_, err := fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n%s", path, host, bearer, opening)
		for err == nil {
			_, err = io.WriteString(conn, filler)
		}
	}()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, nil
}

func scrape(t *testing.T, metricsURL string) map[string]float64 {
	t.Helper()
	response, err := http.Get(metricsURL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	gauges := map[string]float64{}
	for name, family := range families {
		gauges[name] = family.GetMetric()[0].GetGauge().GetValue()
	}
	return gauges
}
