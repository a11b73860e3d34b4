package gateway

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/approval"
	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/limit"
)

// claimApproval holds a call that needs a person's word, unless it has that. A held call is answered
// with a tool error and a link, which every client can show.
func (c *call) claimApproval() error {
	if c.message.Method != envelope.CallTool {
		return nil
	}
	rule, needed := access.ApprovalFor(c.server.Spec.Approvals, c.params.Name)
	if !needed {
		return nil
	}
	// Asking is no use of the tool, and so counts with the other methods.
	if err := c.spend(limit.Call{}); err != nil {
		return err
	}
	ticket, err := c.config.Approvals.Claim(c.ctx, approval.Call{
		Caller: c.caller, Server: c.server.Ref.String(), Tool: c.params.Name, Arguments: c.params.Arguments, Groups: rule.Groups,
	})
	switch {
	case errors.Is(err, approval.ErrBadArguments):
		return envelope.Errorf(envelope.CodeInvalidParams, "%v", err)
	case errors.Is(err, approval.ErrTooMany):
		return refuse(http.StatusTooManyRequests, audit.Limited, "%v", err).retryAfter(time.Minute)
	case err != nil:
		return unavailable("this call needs approval, and the database is not answering").because(err)
	}

	switch c.ticket = ticket; ticket.State {
	case approval.Approved:
		return nil
	case approval.Denied:
		return c.toolError(audit.Denied, "The call was denied by "+ticket.DecidedBy+", and did not run. Do not repeat it; tell the user.")
	default:
		ask := "Ask the user to open this link and approve it"
		if len(rule.Groups) > 0 {
			ask = "Ask the user to send this link to someone else in " + strings.Join(rule.Groups, " or ") + ", who can approve it"
		}
		return c.toolError(audit.Pending, "The call needs approval, and has not run. "+ask+":\n"+
			c.config.Site.URL()+approval.PathPrefix+ticket.ID+"\nThen call again with exactly the same arguments.")
	}
}

// returnApproval spares a person from approving again a call that was refused for another reason.
func (c *call) returnApproval() {
	if c.ticket.State != approval.Approved || c.sent {
		return
	}
	if err := c.config.Approvals.Return(c.ctx, c.ticket.ID); err != nil {
		c.log.WarnContext(c.ctx, "an approval was used up by a call that did not run", "error", err)
	}
}
