package gateway

import (
	"net/http"
	"time"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/services/gateway/internal/capacity"
)

const (
	// unitBytes is how much of a request or reply counts as one more call in flight.
	unitBytes = 64 << 10
	// maxStreams is the room for idle streams. As with calls, one tenant at one server gets half.
	maxStreams        = 50_000
	maxStreamsPerUser = 256
)

var (
	errOverloaded     = unavailable("the gateway is overloaded, and your tenant or this server already has its share of it")
	errTooManyStreams = refuse(http.StatusTooManyRequests, audit.Limited,
		"you have %d streams open, which is the limit: close some", maxStreamsPerUser).retryAfter(5 * time.Second)
)

// reserveRoom sheds the call if the gateway has too much to do.
func (c *call) reserveRoom() error {
	switch {
	case c.isIdleStream():
		return c.takeSeat()
	case !c.takeUnit():
		return errOverloaded
	}
	return nil
}

func (c *call) takeUnit() bool {
	taken := c.calls.Take(c.holder(), 1)
	if taken {
		c.units++
	}
	return taken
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

// chargeForReply counts a large reply against the room, so that readers who are slow to take such
// replies shed their own tenant's next calls.
func (c *call) chargeForReply(size int) {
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

func (c *call) holder() capacity.Holder {
	return capacity.Holder{Tenant: c.caller.Tenant, Server: c.server.Ref}
}
