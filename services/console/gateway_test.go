package console

import (
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"google.golang.org/grpc/test/bufconn"
)

func TestNoRequestThroughMemoryArrivesCancelled(t *testing.T) {
	inside := bufconn.Listen(64 << 10)
	defer inside.Close()
	go func() {
		_ = http.Serve(inside, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if runtime.Gosched(); r.Context().Err() != nil {
				w.WriteHeader(http.StatusGone)
			}
		}))
	}()
	client := http.Client{Transport: Gateway{Dial: inside.DialContext}.transport()}
	for n := range 500 {
		response, err := client.Post("http://localhost/", "text/plain", strings.NewReader("x"))
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("request %d: %v, %v", n, response, err)
		}
		response.Body.Close()
	}
}
