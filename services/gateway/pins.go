package gateway

import (
	"slices"

	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/pin"
	"github.com/toolquay/toolquay/services/gateway/internal/listing"
)

// checkPin refuses a call of a tool that is not as it was reviewed. Pods differ during a rollout,
// so it settles on the pod, and asks that one.
func (c *call) checkPin() error {
	pins := c.server.Spec.Pins
	if len(pins) == 0 || c.message.Method != envelope.CallTool {
		return nil
	}
	if _, pinned := pins[c.params.Name]; !pinned {
		return c.notFound(c.item())
	}
	if err := c.choosePod(); err != nil {
		return err
	}
	listed, err := c.listings.Get(c.ctx, c.server.Ref, c.pod)
	if err != nil {
		return unavailable("the server %s did not list its tools, so they cannot be compared with their pins", c.server.Ref).because(err)
	}
	isCalled := func(tool listing.Tool) bool { return tool.Name == c.params.Name }
	isOffPin := func(tool listing.Tool) bool { return isCalled(tool) && !pin.Holds(pins, tool.Name, tool.Digest) }
	if !slices.ContainsFunc(listed.Tools, isCalled) || slices.ContainsFunc(listed.Tools, isOffPin) {
		return c.notFound(c.item())
	}
	return nil
}

// isOnPin judges an entry of a tool list on its way to the client.
func (c *call) isOnPin(entry []byte) bool {
	pins := c.server.Spec.Pins
	if len(pins) == 0 {
		return true
	}
	tool, err := listing.Read(entry)
	if err == nil && pin.Holds(pins, tool.Name, tool.Digest) {
		return true
	}
	if _, pinned := pins[tool.Name]; pinned {
		c.listings.Forget(c.server.Ref, c.pod) // so that the very next call is refused too
	}
	return false
}
