package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/sse"
)

// farewellPatience is how long a pod has to hear that an MCP session is over.
const farewellPatience = 2 * time.Second

// deliver puts a pod's reply on the stream.
func (s *oldStream) deliver(reply *reply) error {
	switch {
	case reply.status == http.StatusNotFound && reply.mcpSession.id != "":
		return errNoMCPSession
	case reply.message.Method == envelope.Initialize:
		return s.deliverHandshake(reply)
	case reply.streaming:
		return s.deliverEvents(reply)
	case reply.message.IsRequest():
		answer, err := reply.answer()
		if err != nil {
			return err
		}
		return s.send(answer)
	default:
		_, _, err := reply.whole()
		return err
	}
}

// deliverEvents speaks up for a stream that ends too soon, since this client cannot see it end.
func (s *oldStream) deliverEvents(reply *reply) error {
	err := reply.events(func(event sse.Event) error {
		if !event.IsMessage() {
			return nil
		}
		return s.out.send(sse.Message(event.Data))
	})
	if err == nil && reply.message.IsRequest() && !reply.answered {
		return reply.unanswered().as(audit.Cancelled)
	}
	return err
}

// deliverHandshake notes the MCP session before the client hears of it, and starts to listen on it.
func (s *oldStream) deliverHandshake(reply *reply) error {
	answer, err := reply.answer()
	if err != nil {
		return err
	}
	version, _ := envelope.String(envelope.Member(envelope.Member(answer, "result"), "protocolVersion"))
	s.mu.Lock()
	isFirst := s.mcpSession.id == ""
	if isFirst {
		s.mcpSession, s.version = reply.mcpSession, version
	}
	s.mu.Unlock()
	if isFirst && reply.mcpSession.id != "" {
		go s.listen()
	}
	return s.send(answer)
}

func (s *oldStream) send(message []byte) error {
	if err := s.out.send(sse.Message(message)); err != nil {
		return errClientLeft.because(err)
	}
	return nil
}

// conclude is call.conclude for a POST that has been accepted.
func (s *oldStream) conclude(c *call, err error) {
	c.finish(err, func(refused *refusal) {
		if c.message.IsRequest() {
			_ = s.send(refused.response(c.message.ID))
		}
		s.endIfSessionIsLost(refused)
	})
}

// endIfSessionIsLost ends the stream, which is this transport's only way to say "initialize again".
func (s *oldStream) endIfSessionIsLost(refused *refusal) {
	if refused.endsSession {
		s.end()
	}
}

// listen passes on what the pod sends unasked, for as long as the pod offers a stream for that.
func (s *oldStream) listen() {
	for {
		offered := false
		err := s.errand(s.ctx, http.MethodGet, func(reply *reply) error {
			offered = reply.streaming
			return s.deliver(reply)
		})
		switch refused := asRefusal(err); {
		case refused == nil && !offered, refused != nil && refused.outcome != audit.Error:
			return
		case refused != nil:
			s.endIfSessionIsLost(refused)
		}
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

func (s *oldStream) endMCPSession() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), farewellPatience)
	defer cancel()
	_ = s.errand(ctx, http.MethodDelete, s.deliver) // a pod that misses it expires the session itself
}

// errand makes a request in the stream's MCP session that the client has no way to make.
func (s *oldStream) errand(ctx context.Context, verb string, deliver func(*reply) error) error {
	opener := s.opener
	server, exists := opener.config.Catalog.Snapshot().Server(opener.server.Ref)
	c := &call{
		Gateway: opener.Gateway, started: opener.config.Now(), verb: verb, header: http.Header{},
		server: server, bearer: opener.bearer, session: opener.session, caller: opener.caller, span: opener.span,
	}
	s.adopt(c)
	if c.ctx = ctx; !exists || c.mcpSession.id == "" {
		return errNoMCPSession
	}
	if err := c.findMCPSession(); err != nil {
		return err
	}
	return c.forward(deliver)
}
