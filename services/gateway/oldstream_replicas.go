package gateway

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"github.com/toolquay/toolquay/internal/seal"
)

const (
	// passedOnHeader marks a post from another replica, which must not be passed on again.
	passedOnHeader     = "X-Toolquay-Passed-On"
	replicaDialTimeout = 3 * time.Second
)

// oldStreams are the HTTP+SSE streams that this replica holds, and the way to those of others.
type oldStreams struct {
	sealer   *seal.Sealer
	self     string
	replicas *http.Transport

	mu   sync.Mutex
	byID map[string]*oldStream
}

func newOldStreams(config Config) (*oldStreams, error) {
	if self, err := url.Parse(config.Advertise); config.Advertise != "" && (err != nil || self.Host == "") {
		return nil, fmt.Errorf("the advertised address %q must look like http://10.0.0.7:8000", config.Advertise)
	}
	public, err := url.Parse(config.Site.URL())
	if err != nil {
		return nil, err
	}
	return &oldStreams{
		sealer: config.Keyring.Sealer("messages URL"),
		self:   config.Advertise,
		replicas: &http.Transport{
			DialContext: (&net.Dialer{Timeout: replicaDialTimeout}).DialContext,
			// A replica that serves TLS itself has the certificate of the public name.
			TLSClientConfig:     &tls.Config{ServerName: public.Hostname()},
			MaxIdleConnsPerHost: 32,
			IdleConnTimeout:     30 * time.Second,
		},
		byID: map[string]*oldStream{},
	}, nil
}

func (o *oldStreams) add(id string, stream *oldStream) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.byID[id] = stream
}

func (o *oldStreams) remove(id string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.byID, id)
}

// join finds a stream, and keeps it from closing until posts.Done is called.
func (o *oldStreams) join(id string) (*oldStream, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	stream, ok := o.byID[id]
	if ok {
		stream.posts.Add(1)
	}
	return stream, ok
}

// passOn hands a post, token and all, to the replica that holds its stream. That replica checks and
// records it. Its address was sealed by a gateway, so no client can choose it.
func (o *oldStreams) passOn(w http.ResponseWriter, r *http.Request, replica string, lost func(error)) {
	target, err := url.Parse(replica)
	if err != nil || replica == "" || replica == o.self || r.Header.Get(passedOnHeader) != "" {
		lost(err)
		return
	}
	proxy := httputil.ReverseProxy{
		Transport: o.replicas,
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(target)
			request.Out.Host = r.Host
			request.Out.Header.Set(passedOnHeader, "1")
			request.Out.Header.Del("Origin") // checked and answered here
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { lost(err) },
	}
	proxy.ServeHTTP(w, r)
}
