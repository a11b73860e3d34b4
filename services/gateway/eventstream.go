package gateway

import (
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/toolquay/toolquay/internal/sse"
)

const (
	keepAliveInterval = 15 * time.Second
	// receivePatience is how long a client may take over each receiveStep of a reply.
	receivePatience = 30 * time.Second
	receiveStep     = 1 << 20
)

// eventStream writes events to a client, with comments in the silences so that no proxy takes the
// stream for dead. Its methods may be called from several goroutines.
type eventStream struct {
	mu        sync.Mutex
	w         http.ResponseWriter
	err       error // once set, nothing more is written
	unflushed bool
	keepAlive *time.Timer
}

func openEventStream(w http.ResponseWriter) *eventStream {
	w.Header()["Content-Type"] = streamContent
	w.Header()["Cache-Control"] = noCaching
	w.Header()["X-Accel-Buffering"] = noBuffering
	w.WriteHeader(http.StatusOK)
	return &eventStream{w: w, unflushed: true}
}

// write leaves the event in a buffer, so that those which come together leave together.
func (s *eventStream) write(event sse.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		const fields = 64
		s.unflushed = true
		s.err = writePatiently(s.w, event.Append(make([]byte, 0, len(event.Data)+fields)))
	}
	return s.err
}

func (s *eventStream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil || !s.unflushed {
		return
	}
	controller := http.NewResponseController(s.w)
	_ = controller.SetWriteDeadline(time.Now().Add(receivePatience))
	s.err, s.unflushed = controller.Flush(), false
	_ = controller.SetWriteDeadline(time.Time{})

	if s.keepAlive == nil {
		s.keepAlive = time.AfterFunc(keepAliveInterval, func() { _ = s.send(sse.Event{Comment: []byte("keep-alive")}) })
	} else {
		s.keepAlive.Reset(keepAliveInterval)
	}
}

// send is write and flush.
func (s *eventStream) send(event sse.Event) error {
	defer s.flush()
	return s.write(event)
}

// close must be called before the request's handler returns.
func (s *eventStream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err = net.ErrClosed; s.keepAlive != nil {
		s.keepAlive.Stop()
	}
}

// writePatiently gives up on a client that has stopped reading, which would otherwise hold its
// reply in memory for ever.
func writePatiently(w http.ResponseWriter, data []byte) error {
	controller := http.NewResponseController(w)
	for part := range slices.Chunk(data, receiveStep) {
		_ = controller.SetWriteDeadline(time.Now().Add(receivePatience))
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	_ = controller.SetWriteDeadline(time.Time{})
	return nil
}
