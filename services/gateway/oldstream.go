package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"sync"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/site"
	"github.com/toolquay/toolquay/internal/sse"
)

// oldStream serves a client of the HTTP+SSE transport of 2024-11-05. That client opens one stream,
// posts its messages to the URL that the stream names, and gets every answer on the stream. To the
// pod, the gateway is then an ordinary Streamable HTTP client.
type oldStream struct {
	opener *call
	out    *eventStream
	ctx    context.Context
	end    context.CancelFunc
	posts  sync.WaitGroup

	mu         sync.Mutex
	mcpSession mcpSession
	version    string
}

// holdOldStream serves GET /sse until the client leaves, or must.
func (c *call) holdOldStream(w http.ResponseWriter) error {
	if err := c.awaitTurn(); err != nil {
		return err
	}
	c.startSpan()
	if err := c.authorize(); err != nil {
		return err
	}
	if err := c.takeSeat(); err != nil {
		return err
	}
	stream := &oldStream{opener: c, out: openEventStream(w)}
	stream.ctx, stream.end = context.WithCancel(c.ctx)
	id := rand.Text()
	c.oldStreams.add(id, stream)

	path := strings.TrimSuffix(strings.TrimSuffix(c.path, "/"), string(site.SSE)) + string(site.Messages)
	endpoint := path + "?sessionId=" + c.seal(c.oldStreams.sealer, c.config.Advertise, id)
	_ = stream.out.send(sse.Event{Name: []byte("endpoint"), Data: []byte(endpoint)})

	reason := c.watch(stream.ctx.Done())
	c.oldStreams.remove(id)
	// Calls under way have their own watchers, and may finish if those let them.
	stream.posts.Wait()
	stream.end()
	stream.out.close()
	stream.endMCPSession()
	return errClientLeft.because(reason).alreadyTold()
}

// postToOldStream serves POST /messages. A refusal is the answer to the POST, as on any transport.
func (c *call) postToOldStream(w http.ResponseWriter, r *http.Request) {
	replica, id, ok := c.unseal(c.oldStreams.sealer, r.URL.Query().Get("sessionId"))
	if !ok {
		c.conclude(w, errNoMCPSession.as(audit.Denied))
		return
	}
	stream, here := c.oldStreams.join(id)
	if !here {
		c.oldStreams.passOn(w, r, replica, func(err error) { c.conclude(w, errNoMCPSession.because(err)) })
		return
	}
	defer stream.posts.Done()

	err := stream.accept(c, w, r)
	switch refused := asRefusal(err); {
	case refused != nil && refused.status != http.StatusOK:
		stream.endIfSessionIsLost(refused)
		c.conclude(w, refused)
		return
	case refused != nil:
		stream.conclude(c, refused)
	case c.message.IsRequest():
		// The answer may hang on the client's next POST, so this one cannot wait for it.
		stream.posts.Go(func() { stream.conclude(c, c.forward(stream.deliver)) })
	default:
		stream.conclude(c, c.forward(stream.deliver))
	}
	w.WriteHeader(http.StatusAccepted)
}

// accept reads and clears a posted message as part of the stream's MCP session.
func (s *oldStream) accept(c *call, w http.ResponseWriter, r *http.Request) error {
	if err := cmp.Or(c.readMessage(w, r), c.awaitTurn()); err != nil {
		return err
	}
	s.adopt(c)
	if err := c.checkMirrors(); err != nil {
		return err
	}
	return c.clear()
}

// adopt makes a call look as a Streamable HTTP client in the stream's MCP session would send it.
func (s *oldStream) adopt(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.ctx, c.mcpSession, c.version = s.ctx, s.mcpSession, s.version
	c.header = c.header.Clone()
	c.header.Del(envelope.HeaderSession)
	c.header.Del(envelope.HeaderLastEventID)
	c.header.Del(envelope.HeaderVersion)
	if c.version != "" {
		c.header.Set(envelope.HeaderVersion, c.version)
	}
}
