package gateway

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	recordBatch = 32
	recordDelay = 5 * time.Millisecond
	// maxUnpublished is reached only if the log takes no more lines. Calls then wait for it.
	maxUnpublished = 1024
)

// recorder gives ended calls their audit record, span, sample and log line, several at a time. That is
// a tenth cheaper, since between two single calls the kernel pushes this code out of the CPU's caches.
type recorder struct {
	unpublished atomic.Int64

	mu    sync.Mutex
	ended []*call
	due   *time.Timer
}

func newRecorder() *recorder {
	r := new(recorder)
	r.due = time.AfterFunc(recordDelay, r.flush)
	return r
}

func (r *recorder) add(c *call) {
	stuck := r.unpublished.Add(1) > maxUnpublished
	r.mu.Lock()
	if r.ended = append(r.ended, c); len(r.ended) == 1 {
		r.due.Reset(recordDelay)
	}
	full := len(r.ended) >= recordBatch
	r.mu.Unlock()
	if full || stuck || len(c.message.Raw) > unitBytes { // a large call must not outlive its room
		r.flush()
	}
}

func (r *recorder) flush() {
	r.mu.Lock()
	batch := r.ended
	r.ended = make([]*call, 0, recordBatch)
	r.mu.Unlock()
	for _, c := range batch { // all before any log line, which could block
		c.queueRecord()
	}
	for _, c := range batch {
		c.endSpan()
		c.measure()
		c.logLine()
	}
	r.unpublished.Add(-int64(len(batch)))
}

// awaitRecords gives the calls that a stop has cut off a moment to leave their records.
func (g *Gateway) awaitRecords() {
	const patience = 3 * time.Second
	for start := time.Now(); time.Since(start) < patience; time.Sleep(recordDelay) {
		if g.serving.Load() == 0 && g.calls.Used() == 0 && g.recorder.unpublished.Load() == 0 {
			return
		}
	}
}
