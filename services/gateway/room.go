package gateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/services/gateway/internal/capacity"
	"github.com/toolquay/toolquay/services/gateway/internal/pace"
)

const (
	// turnsPerCore makes a round a few milliseconds of work, which is then about the longest that a socket goes unserved.
	turnsPerCore = 32
	// unitBytes is how much of a request or reply counts as one more call in flight.
	unitBytes = 64 << 10
	shedDelay = time.Second
	// maxStreams is the room for idle streams. As with calls, one tenant at one server gets half.
	maxStreams        = 50_000
	maxStreamsPerUser = 256
)

var (
	errOverloaded     = unavailable("the gateway is overloaded, and your tenant or this server already has its share of it")
	errTooManyStreams = refuse(http.StatusTooManyRequests, audit.Limited,
		"you have %d streams open, which is the limit: close some", maxStreamsPerUser).retryAfter(5 * time.Second)
)

// awaitTurn is joinLine for a call of which nothing has been decided yet.
func (c *call) awaitTurn() error {
	if err := c.joinLine(); err != nil {
		return err
	}
	return c.readmit()
}

// joinLine holds the call back while the CPU is behind, and sheds it if its tenant has too many waiting.
func (c *call) joinLine() error {
	switch err := c.pacer.Wait(c.ctx, c.caller.Tenant); {
	case errors.Is(err, pace.ErrBehind):
		return errOverloaded
	case err != nil:
		return errClientLeft
	}
	return nil
}

// reserveRoom sheds the call if the gateway has too much to do.
func (c *call) reserveRoom() error {
	if c.isIdleStream() {
		return c.takeSeat()
	}
	return c.takeUnit()
}

// takeUnit waits a moment if there is no room, and tries once more. That rides out a burst. It also
// slows a flood that ignores Retry-After, which could otherwise keep the gateway busy with refusing.
func (c *call) takeUnit() error {
	if !c.calls.Take(c.holder(), 1) {
		time.Sleep(shedDelay)
		if err := c.joinLine(); err != nil { // thousands may wake together, and must not all start at once
			return err
		}
		if c.isOutdated() || !c.calls.Take(c.holder(), 1) {
			return errOverloaded
		}
	}
	c.units++
	return nil
}

func (c *call) takeSeat() error {
	if !c.userStreams.Take(c.caller.Subject, maxStreamsPerUser) {
		return errTooManyStreams
	}
	if c.seated = c.streams.Take(c.holder(), 1); !c.seated {
		c.userStreams.Return(c.caller.Subject)
		return errOverloaded
	}
	return nil
}

// charge counts a large message that can no longer be refused against the room, so that readers who
// are slow to take such replies shed their own tenant's next calls.
func (c *call) charge(size int) {
	if more := size/unitBytes - c.units; more > 0 && !c.isIdleStream() {
		c.calls.Overdraw(c.holder(), more)
		c.units += more
	}
}

func (c *call) releaseRoom() {
	if c.units > 0 {
		c.calls.Return(c.holder(), c.units)
	}
	if c.seated {
		c.streams.Return(c.holder(), 1)
		c.userStreams.Return(c.caller.Subject)
	}
}

// reportRoom publishes how full the gateway is, which is what to scale it by.
func (g *Gateway) reportRoom(meter metric.Meter) error {
	report := func(name, unit, description string, count func() int) error {
		_, err := meter.Int64ObservableUpDownCounter(name, metric.WithUnit(unit), metric.WithDescription(description),
			metric.WithInt64Callback(func(_ context.Context, observer metric.Int64Observer) error {
				observer.Observe(int64(count()))
				return nil
			}))
		return err
	}
	return errors.Join(
		report("toolquay.gateway.in_flight", "{call}", "Calls under way; a large one counts as several.", g.calls.Used),
		report("toolquay.gateway.waiting", "{call}", "Calls that wait for the gateway's CPU.", g.pacer.Waiting),
		report("toolquay.gateway.streams", "{stream}", "Open streams that wait for news from a server.", g.streams.Used))
}

func (c *call) holder() capacity.Holder {
	return capacity.Holder{Tenant: c.caller.Tenant, Server: c.server.Ref}
}
