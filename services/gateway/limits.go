package gateway

import (
	"errors"
	"net/http"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/limit"
)

// spendLimits counts the call against the server's limits.
func (c *call) spendLimits() error {
	return c.spend(limit.Call{Method: c.message.Method, Tool: c.tool()})
}

func (c *call) spend(use limit.Call) error {
	err := c.config.Limiter.Take(c.ctx, c.server, c.caller, use)
	if err == nil {
		return nil
	}
	if exceeded, ok := errors.AsType[*limit.ExceededError](err); ok {
		return refuse(http.StatusTooManyRequests, audit.Limited, "%v", exceeded).retryAfter(exceeded.RetryAfter)
	}
	return unavailable("%v", limit.ErrUnavailable).because(err)
}
