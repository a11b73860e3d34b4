// Package pace starts calls no faster than the CPU gets through them, taking tenants in turn.
//
// Go serves ready sockets in order, so in a flood everything waits behind thousands of them: other
// tenants' calls, pods' replies and Postgres's answers alike. A Pacer starts only so many calls in
// each round, and a round lasts until all sockets that were ready at its start have been served.
// With CPU to spare that takes no time. Without, the excess waits here, where it costs no CPU.
package pace

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// patience is how long a call waits before it may be refused.
	patience          = time.Second
	shortLinePatience = 10 * time.Second
	// turnsPerRefusal rations refusals. Each is recorded and answered, at over half the cost of a
	// call, so a flood that ignores them could otherwise leave no CPU for anything else.
	turnsPerRefusal = 32
	// maxWaiting is the length of all lines together. None grows longer than what is left of it.
	maxWaiting = 16_384
)

// ErrBehind refuses a call whose tenant makes more than it has turns for.
var ErrBehind = errors.New("too many calls are waiting")

// Pacer hands out turns. It needs Run to be running.
type Pacer struct {
	perRound int
	now      func() time.Time
	wanted   chan struct{} // tells Run to start another round

	mu      sync.Mutex
	turns   int // left in this round; nobody waits while there are any
	waiting int
	lines   map[string]*line
	rota    list.List // of *line, the next to be served first
}

// line is one tenant's waiting calls. An empty one is removed.
type line struct {
	tenant  string
	waiters list.List // of *waiter, the oldest first
	place   *list.Element
	turns   int // since its last refusal
}

type waiter struct {
	since   time.Time
	verdict chan error
}

// New returns a Pacer that starts perRound calls in each round.
func New(perRound int, now func() time.Time) *Pacer {
	return &Pacer{perRound: perRound, now: now, wanted: make(chan struct{}, 1), turns: perRound, lines: map[string]*line{}}
}

// Wait returns nil when it is the call's turn, or else ErrBehind or the error of ctx.
func (p *Pacer) Wait(ctx context.Context, tenant string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.turns > 0 {
		p.takeTurn()
		return nil
	}
	l := p.lines[tenant]
	if l == nil {
		l = &line{tenant: tenant}
	}
	w := &waiter{since: p.now(), verdict: make(chan error, 1)}
	if l.waiters.Len() < maxWaiting-p.waiting {
		defer p.leave(l, p.join(l, w))
	} else { // refused at once, it would be back at once
		time.AfterFunc(patience, func() { w.verdict <- ErrBehind })
	}

	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case err := <-w.verdict:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Waiting returns how many calls wait for their turn.
func (p *Pacer) Waiting() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.waiting
}

// Run starts rounds until ctx ends.
func (p *Pacer) Run(ctx context.Context) error {
	marker, err := newMarker()
	if err != nil {
		return err
	}
	defer marker.close()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.wanted:
		}
		if err := marker.awaitReadySockets(); err != nil {
			return err
		}
		p.startRound()
	}
}

// startRound gives each tenant's turn to its newest call, whose client is the likeliest to be still
// waiting, and whose memory is still in the CPU's caches. The oldest are the ones to be refused.
func (p *Pacer) startRound() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turns = p.perRound
	now := p.now()
	for p.turns > 0 && p.waiting > 0 {
		l := p.rota.Front().Value.(*line)
		p.rota.MoveToBack(l.place)
		p.takeTurn()
		p.answer(l, l.waiters.Back(), nil)
		if l.turns++; l.turns >= turnsPerRefusal && p.isOverdue(l, now) {
			l.turns = 0
			p.answer(l, l.waiters.Front(), ErrBehind)
		}
	}
}

// isOverdue reports whether a line's oldest call may be refused. A line that is under half the
// average length gets more time, since others' floods make its rounds long too.
func (p *Pacer) isOverdue(l *line, now time.Time) bool {
	oldest := l.waiters.Front()
	if oldest == nil {
		return false
	}
	waited := now.Sub(oldest.Value.(*waiter).since)
	return waited > shortLinePatience || waited > patience && 2*l.waiters.Len()*len(p.lines) > p.waiting
}

// takeTurn asks for the next round when this one is half spent, so that it usually comes in time.
func (p *Pacer) takeTurn() {
	if p.turns--; p.turns == p.perRound/2 {
		p.wanted <- struct{}{} // never blocks: Run took the last before it started this round
	}
}

func (p *Pacer) answer(l *line, place *list.Element, verdict error) {
	place.Value.(*waiter).verdict <- verdict
	p.leave(l, place)
}

func (p *Pacer) join(l *line, w *waiter) *list.Element {
	if l.waiters.Len() == 0 {
		p.lines[l.tenant], l.place = l, p.rota.PushBack(l)
	}
	p.waiting++
	return l.waiters.PushBack(w)
}

// leave does nothing if the waiter has left already.
func (p *Pacer) leave(l *line, place *list.Element) {
	before := l.waiters.Len()
	if l.waiters.Remove(place); l.waiters.Len() == before {
		return
	}
	if p.waiting--; before == 1 {
		p.rota.Remove(l.place)
		delete(p.lines, l.tenant)
	}
}
