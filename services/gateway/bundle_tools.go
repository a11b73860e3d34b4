package gateway

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/catalog"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/limit"
	"github.com/toolquay/toolquay/internal/pin"
	"github.com/toolquay/toolquay/services/gateway/internal/listing"
)

// listPatience is how long a list waits for one member, which may have to wake.
const listPatience = 20 * time.Second

// bundledTool is a member's tool under the bundle's name for it.
type bundledTool struct {
	listing.Tool
	name   string
	member *catalog.Server
	// modern is set if the member takes calls without a session.
	modern bool
}

func (t bundledTool) item() access.Item {
	return access.Item{Kind: access.Tool, Name: t.Name, Member: t.member.Ref.Name}
}

func definitions(tools []bundledTool) []json.RawMessage {
	renamed := make([]json.RawMessage, len(tools))
	for i, tool := range tools {
		renamed[i] = envelope.Replace(tool.Raw, envelope.Member(tool.Raw, "name"), jsonOf(tool.name))
	}
	return renamed
}

// permittedTools returns what the caller may use of every member that answers.
func (c *call) permittedTools() []bundledTool {
	ctx, cancel := context.WithTimeout(c.ctx, listPatience)
	defer cancel()
	members := c.bundle.Bundle.Members
	offered := make([][]bundledTool, len(members))
	var asking sync.WaitGroup
	for i, member := range members {
		asking.Go(func() {
			var err error
			if offered[i], err = c.toolsOf(ctx, member); err != nil {
				c.log.WarnContext(ctx, "a bundle's member is left out", "bundle", c.bundle.Ref.String(), "server", member.Ref.String(), "error", err)
			}
		})
	}
	asking.Wait()
	return slices.DeleteFunc(unambiguous(slices.Concat(offered...)), func(tool bundledTool) bool {
		return !c.bundle.Policy.Allows(c.caller.Principal, c.caller.Grant, tool.item())
	})
}

// findTool returns the tool of that name, unless it is hidden from the caller.
func (c *call) findTool(name string) (bundledTool, error) {
	var found []bundledTool
	for _, member := range c.bundle.Bundle.Members {
		if !access.MayBeBundledFrom(member.Ref.Name, name) {
			continue
		}
		tools, err := c.toolsOf(c.ctx, member)
		if err != nil {
			return bundledTool{}, err
		}
		found = append(found, slices.DeleteFunc(tools, func(tool bundledTool) bool { return tool.name != name })...)
	}
	if len(found) == 1 && c.bundle.Policy.Decide(c.caller.Principal, c.caller.Grant, found[0].item()).Verdict != access.Hidden {
		return found[0], nil
	}
	if err := c.spend(limit.Call{}); err != nil {
		return bundledTool{}, err
	}
	return bundledTool{}, c.notFound(access.Item{Kind: access.Tool, Name: name})
}

// toolsOf returns those of a member's tools that the bundle takes and that are on their pins. A
// member that does not admit the caller has none, and is not disturbed.
func (c *call) toolsOf(ctx context.Context, member *catalog.Server) ([]bundledTool, error) {
	if !member.Policy.Admits(c.caller.Principal) {
		return nil, nil
	}
	listed, err := c.listingOf(ctx, member)
	if err != nil {
		return nil, err
	}
	var tools []bundledTool
	for _, tool := range listed.Tools {
		if c.bundle.Policy.Takes(member.Ref.Name, tool.Name) && pin.Holds(member.Spec.Pins, tool.Name, tool.Digest) {
			tools = append(tools, bundledTool{Tool: tool, name: access.BundledName(member.Ref.Name, tool.Name), member: member, modern: listed.Modern})
		}
	}
	return tools, nil
}

// listingOf lets a member sleep if its tools are known from before.
func (c *call) listingOf(ctx context.Context, member *catalog.Server) (listed *listing.Listing, err error) {
	errand := &call{
		Gateway: c.Gateway, ctx: ctx, verb: http.MethodPost,
		bundle: c.bundle, server: member, bearer: c.bearer, session: c.session, caller: c.caller,
	}
	if !errand.pickPod(nil) {
		if latest, known := c.listings.Latest(member); known && errand.mayWake() {
			return latest, nil
		}
		if err := errand.choosePod(); err != nil {
			return nil, err
		}
	}
	if len(member.Spec.Pins) > 0 && c.message.Method == envelope.ListTools {
		listed, err = c.listings.Fresh(ctx, member.Ref, errand.pod)
	} else {
		listed, err = c.listings.Get(ctx, member.Ref, errand.pod)
	}
	if err != nil {
		return nil, unavailable("the server %s did not list its tools", member.Ref).because(err)
	}
	return listed, nil
}

// unambiguous drops the tools that share a name, as the bundle's status says.
func unambiguous(tools []bundledTool) []bundledTool {
	holders := make(map[string]int, len(tools))
	for _, tool := range tools {
		holders[tool.name]++
	}
	return slices.DeleteFunc(tools, func(tool bundledTool) bool { return holders[tool.name] > 1 })
}
