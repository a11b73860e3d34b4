package pace

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// crowd makes calls to a Pacer whose first round is spent, and starts each further one itself.
type crowd struct {
	*Pacer
	ctx context.Context

	mu               sync.Mutex
	started, refused []string
}

func newCrowd(t *testing.T, perRound int) *crowd {
	c := &crowd{Pacer: New(perRound, time.Now), ctx: t.Context()}
	for range perRound {
		if err := c.Wait(c.ctx, "earlier"); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

// call makes calls that are named by their tenant and their number.
func (c *crowd) call(tenant string, calls int) {
	ctx := c.ctx
	for i := range calls {
		go func() {
			err := c.Wait(ctx, tenant)
			c.mu.Lock()
			defer c.mu.Unlock()
			if err == nil {
				c.started = append(c.started, fmt.Sprint(tenant, i))
			} else if errors.Is(err, ErrBehind) {
				c.refused = append(c.refused, fmt.Sprint(tenant, i))
			}
		}()
		synctest.Wait()
	}
}

func (c *crowd) round() (started, refused []string) {
	c.started, c.refused = nil, nil
	<-c.wanted
	c.startRound()
	synctest.Wait()
	return slices.Sorted(slices.Values(c.started)), slices.Sorted(slices.Values(c.refused))
}

func TestTenantsTakeTurnsWithTheirNewestCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 4)
		c.call("loud", 9)
		c.call("quiet", 1)
		if started, refused := c.round(); fmt.Sprint(started, refused) != "[loud6 loud7 loud8 quiet0] []" {
			t.Errorf("started %v and refused %v", started, refused)
		}
	})
}

func TestOnlyOverdueCallsAreRefusedAndOnlyAFewOfEachTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 2*turnsPerRefusal)
		c.call("loud", 100)
		c.call("noisy", 100)
		time.Sleep(patience)
		if _, refused := c.round(); refused != nil {
			t.Errorf("refused %v, which were not overdue", refused)
		}
		c.call("quiet", 1)
		time.Sleep(2 * patience)
		if started, refused := c.round(); fmt.Sprint(refused) != "[loud0 noisy0]" || !slices.Contains(started, "quiet0") {
			t.Errorf("started %v and refused %v", started, refused)
		}
	})
}

func TestATenantThatIsLateBehindAFloodGetsTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 2*turnsPerRefusal)
		c.call("loud", 500)
		c.call("quiet", 3*turnsPerRefusal)
		time.Sleep(10 * time.Second)
		for _, want := range []string{"[loud0]", "[loud1 quiet0]"} {
			if _, refused := c.round(); fmt.Sprint(refused) != want {
				t.Errorf("refused %v, want %s", refused, want)
			}
			time.Sleep(time.Nanosecond)
		}
	})
}

func TestNoLineOutgrowsTheRoomThatIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 2)
		for i, want := 0, maxWaiting/2; i < 2; i, want = i+1, want/2 {
			l := &line{tenant: fmt.Sprint("loud", i)}
			for range want - 1 {
				c.join(l, new(waiter))
			}
			c.call(l.tenant, 2)
			time.Sleep(patience)
			if synctest.Wait(); l.waiters.Len() != want || len(c.refused) != i+1 {
				t.Errorf("%d calls of %s wait, want %d; refused: %v", l.waiters.Len(), l.tenant, want, c.refused)
			}
		}
	})
}

func TestCallsThatAreGivenUpLeaveTheirTurnsToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 2)
		c.call("patient", 2)
		var giveUp context.CancelFunc
		c.ctx, giveUp = context.WithCancel(c.ctx)
		c.call("patient", 3)
		c.call("hasty", 3)
		giveUp()
		synctest.Wait()
		if started, _ := c.round(); fmt.Sprint(started) != "[patient0 patient1]" || c.Waiting()+len(c.lines)+c.rota.Len() != 0 {
			t.Errorf("started %v, and %d calls wait in %d lines", started, c.Waiting(), len(c.lines))
		}
	})
}

func TestEveryCallGetsAnAnswerWhileRunRuns(t *testing.T) {
	p := New(4, func() time.Time { return time.Time{} })
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- p.Run(ctx) }()

	var callers sync.WaitGroup
	for seed := range uint64(50) {
		callers.Go(func() {
			for random, i := rand.New(rand.NewPCG(seed, 0)), 0; i < 100; i++ {
				ctx, giveUp := context.WithCancel(ctx)
				hasty := random.IntN(4) == 0
				if hasty {
					go giveUp()
				}
				if err := p.Wait(ctx, fmt.Sprint(random.IntN(5))); err != nil && !hasty {
					t.Error(err)
				}
				giveUp()
			}
		})
	}
	callers.Wait()
	stop()
	if err := <-stopped; err != nil || p.Waiting()+len(p.lines)+p.rota.Len() != 0 {
		t.Errorf("Run returned %v, and %d calls wait in %d lines", err, p.Waiting(), len(p.lines))
	}
}

func TestMarkerComesAfterWhatWasReady(t *testing.T) {
	// The poller hands out 128 at a time, and those in any order.
	const readers, slack = 400, 128
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	m, err := newMarker()
	if err != nil {
		t.Fatal(err)
	}
	defer m.close()

	var served atomic.Int64
	var parked sync.WaitGroup
	var pipes []*os.File
	for range readers {
		pipe, err := newMarker()
		if err != nil {
			t.Fatal(err)
		}
		defer pipe.close()
		pipes = append(pipes, pipe.to)
		parked.Add(1)
		go func() {
			parked.Done()
			_, _ = pipe.from.Read(make([]byte, 1))
			served.Add(1)
		}()
	}
	parked.Wait()
	for _, pipe := range pipes {
		_, _ = pipe.WriteString("x")
	}
	if err := m.awaitReadySockets(); err != nil || served.Load() < readers-slack {
		t.Errorf("%d of %d were served first; error: %v", served.Load(), readers, err)
	}
}
