package gateway

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
)

// serveBundle is the MCP server that a bundle appears to be. It keeps no MCP session, and answers
// all but the calls of its members' tools itself.
func (c *call) serveBundle(w http.ResponseWriter) error {
	c.bundle = c.server
	if c.verb != http.MethodPost {
		c.outcome = audit.Cancelled // clients ask for a stream as a matter of course
		wrongVerb("POST").write(w, nil)
		return nil
	}
	if err := c.checkRevision(); err != nil {
		return err
	}
	if !c.server.Policy.Admits(c.caller.Principal) {
		return c.authorize()
	}
	if err := c.reserveRoom(); err != nil {
		return err
	}
	if c.message.Method == envelope.CallTool {
		return c.callBundledTool(w)
	}
	if err := c.spendLimits(); err != nil {
		return err
	}

	switch modern := envelope.IsModern(c.version); {
	case !c.message.IsRequest():
		c.outcome = audit.OK
		return writeBody(w, http.StatusAccepted, nil, nil)
	case c.message.Method == envelope.ListTools && c.searches():
		return c.answerWith(w, result{"tools": searchModeTools})
	case c.message.Method == envelope.ListTools:
		return c.answerWith(w, result{"tools": definitions(c.permittedTools())})
	case c.message.Method == envelope.Discover && modern, c.message.Method == envelope.Initialize && !modern:
		return c.answerWith(w, c.introduceBundle())
	case c.message.Method == envelope.Ping && !modern:
		return c.answerWith(w, result{})
	default:
		return c.notFound(access.Item{Kind: access.Method, Name: c.message.Method})
	}
}

func (c *call) searches() bool { return c.bundle.Bundle.Resource.Spec.Mode == v1alpha1.BundleSearch }

func (c *call) checkRevision() error {
	switch {
	case c.version != "" && !slices.Contains(envelope.Revisions, c.version):
		refusal := envelope.Errorf(envelope.CodeUnsupportedVersion, "unsupported protocol version %.40q", c.version)
		refusal.Data = jsonOf(result{"requested": c.version, "supported": envelope.Revisions})
		return refusal
	case c.version == envelope.Modern && c.message.IsRequest() && (c.params.Version == "" || c.params.Capabilities == nil):
		return envelope.Errorf(envelope.CodeInvalidParams, "params._meta must hold %s and %s", envelope.MetaVersion, envelope.MetaCapabilities)
	}
	return nil
}

// introduceBundle answers initialize or server/discover.
func (c *call) introduceBundle() result {
	resource := c.bundle.Bundle.Resource
	info := result{"name": resource.Name, "title": c.bundle.Title(), "version": strconv.FormatInt(resource.Generation, 10)}
	introduction := result{"capabilities": result{"tools": result{}}}
	if resource.Spec.Description != "" {
		introduction["instructions"] = resource.Spec.Description
	}
	if c.message.Method == envelope.Discover {
		introduction["supportedVersions"], introduction["_meta"] = envelope.Revisions, result{"io.modelcontextprotocol/serverInfo": info}
		return introduction
	}
	version, _ := envelope.String(envelope.Member(c.message.Params, "protocolVersion"))
	if version == "" || envelope.IsModern(version) {
		version = envelope.LatestLegacy
	}
	introduction["protocolVersion"], introduction["serverInfo"] = version, info
	return introduction
}

// callBundledTool finds the member whose tool is meant, and makes the call that member's.
func (c *call) callBundledTool(w http.ResponseWriter) error {
	name, arguments := c.params.Name, c.params.Arguments
	if c.searches() {
		var err error
		switch name {
		case searchTools:
			return c.searchBundle(w)
		case callTool:
			if name, arguments, err = c.unwrapCall(); err != nil {
				return err
			}
			c.params.Name = name // so that the record of a refusal says what was asked for
		default:
			return c.notFound(c.item())
		}
	}
	tool, err := c.findTool(name)
	if err != nil {
		return err
	}
	return c.callMember(w, tool, arguments)
}
