package controllers

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/catalog"
	"github.com/toolquay/toolquay/internal/probe"
	"github.com/toolquay/toolquay/internal/seal"
	"github.com/toolquay/toolquay/internal/site"
	"github.com/toolquay/toolquay/internal/token"
)

func TestAHandshakePastThirtyTwoWaitsItsTurn(t *testing.T) {
	t.Parallel()
	var asked sync.Map
	arrived := make(chan string, 33)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, again := asked.LoadOrStore(r.URL.Path, true); !again {
			arrived <- r.URL.Path
		}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	address, _ := site.New("https://mcp.example.com", "")
	keyring, _ := seal.ParseKeyring(seal.GenerateKey())
	h := newHandshakes(Config{Site: address, Identity: token.NewIdentitySigner(keyring, address.URL(), time.Now), Now: time.Now})
	podOf := func(name string) catalog.Pod {
		return catalog.Pod{Addr: silent.Listener.Addr().String(), Path: "/" + name}
	}
	begin := func(name string) {
		h.latest(t.Context(), &v1alpha1.MCPServer{ObjectMeta: metav1.ObjectMeta{Name: name}}, "", []catalog.Pod{podOf(name)})
	}
	for n := range 32 {
		begin(fmt.Sprint(n))
		<-arrived
	}

	// One that had begun would say what the server did, and not only that its time is over.
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := h.ask(brief, catalog.Ref{}, probe.Checkup{Pod: podOf("early")}, time.Hour); fmt.Sprint(err) != "context deadline exceeded" {
		t.Errorf("one more ended with %v, want it never to begin", err)
	}
	begin("next")
	h.forget(client.ObjectKey{Name: "0"})
	if path := <-arrived; path != "/next" {
		t.Errorf("%s was asked, want /next", path)
	}
}
