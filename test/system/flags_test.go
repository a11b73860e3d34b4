package system

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolquay/toolquay/test/internal/stack"
)

func TestTLSIsServedDirectly(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	s := stack.New(t, stack.Options{Demo: true})
	s.Write(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	s.Write(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	s.PublicURL = strings.Replace(s.URL, "http:", "https:", 1)
	s.Args = []string{"--tls-cert", filepath.Join(s.Dir, "cert.pem"), "--tls-key", filepath.Join(s.Dir, "key.pem")}
	s.Start(t)

	request, _ := http.NewRequest(http.MethodPost, s.PublicURL+"/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	request.Header = http.Header{"Authorization": {"Bearer " + s.DemoKey}, "Content-Type": {"application/json"}}
	response, err := donor.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("status = %s, want 200", response.Status)
	}
}

func TestFlagWinsOverItsVariable(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, stack.Options{
		Demo: true,
		Args: []string{"--default-server", "orders"},
		Env:  []string{"TOOLQUAY_DEFAULT_SERVER=weather", "TOOLQUAY_MAX_BODY=1Ki"},
	})
	s.Do(http.MethodGet, "/.well-known/oauth-protected-resource/mcp", "", nil).Must(t, http.StatusOK, "read:orders")
	s.Call(s.DemoKey, "weather", "get_weather", stack.Object{"city": strings.Repeat("x", 1024)}).Must(t, http.StatusRequestEntityTooLarge)
}
