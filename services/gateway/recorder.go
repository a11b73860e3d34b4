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

// recorder publishes ended calls several at a time. That is a tenth cheaper, since between two single
// calls the kernel pushes this code out of the CPU's caches.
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
	if full || stuck {
		r.flush()
	}
}

func (r *recorder) flush() {
	r.mu.Lock()
	batch := r.ended
	r.ended = make([]*call, 0, recordBatch)
	r.mu.Unlock()
	for _, c := range batch {
		c.publish()
	}
	r.unpublished.Add(-int64(len(batch)))
}

// awaitRecords gives the calls that a stop has cut off a moment to leave their records.
func (g *Gateway) awaitRecords() {
	const patience = 3 * time.Second
	for start := time.Now(); time.Since(start) < patience; time.Sleep(recordDelay) {
		if g.pacer.Waiting()+g.calls.Used()+g.streams.Used() == 0 && g.recorder.unpublished.Load() == 0 {
			return
		}
	}
}
