package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/envelope"
)

var bundleClientInfo = result{"name": "toolquay", "version": "1"}

// callMember turns the call into one of a member's tool, in the member's era, and takes it through
// every step that a direct call takes.
func (c *call) callMember(w http.ResponseWriter, tool bundledTool, arguments json.RawMessage) error {
	// The bridge serves modern calls from a process that it keeps, whatever that process speaks.
	transport := tool.member.Spec.Transport
	modern := tool.modern || transport == v1alpha1.TransportStdio || transport == v1alpha1.TransportSSE

	c.releaseRoom()
	c.server, c.units = tool.member, 0
	c.charge(len(c.message.Raw))
	if err := c.restate(tool, arguments, modern); err != nil {
		return err
	}
	if err := c.clear(); err != nil {
		return err
	}
	if !modern {
		defer c.leaveMember()
		if err := c.greetMember(); err != nil {
			return err
		}
	}
	return c.forward(func(reply *reply) error {
		reply.conn.Reply.Del(envelope.HeaderSession)
		if reply.status == http.StatusOK && (modern || !envelope.IsModern(c.version)) {
			return reply.relay(w)
		}
		answer, err := reply.answer()
		if err != nil {
			return err
		}
		if envelope.IsModern(c.version) {
			answer = envelope.Modernize(envelope.CallTool, answer)
		}
		return c.writeAnswer(w, answer)
	})
}

// restate replaces the call's message and headers with those that the member will get.
func (c *call) restate(tool bundledTool, arguments json.RawMessage, modern bool) (err error) {
	params, meta := membersOf(c.message.Params), membersOf(envelope.Member(c.message.Params, "_meta"))
	params["name"], params["arguments"], params["_meta"] = tool.Name, arguments, meta
	if len(arguments) == 0 {
		params["arguments"] = result{}
	}
	// A bundle could not route what follows from a task, so it declares none of the client's extensions.
	delete(params, "task")
	capabilities := membersOf(c.params.Capabilities)
	delete(capabilities, "extensions")

	header := http.Header{}
	for _, name := range [...]string{"Traceparent", "Tracestate", "Baggage", "User-Agent", "Accept-Language"} {
		header[name] = c.header[name]
	}
	if modern {
		meta[envelope.MetaVersion], meta[envelope.MetaCapabilities] = envelope.Modern, capabilities
		header.Set(envelope.HeaderVersion, envelope.Modern)
		header.Set(envelope.HeaderMethod, envelope.CallTool)
		header.Set(envelope.HeaderName, envelope.EncodeHeader(tool.Name))
		envelope.MirrorArguments(header, tool.InputSchema, arguments)
	} else {
		for _, key := range [...]string{envelope.MetaVersion, envelope.MetaCapabilities, envelope.MetaClientInfo, envelope.MetaLogLevel} {
			delete(meta, key)
		}
	}

	c.header = header
	if c.message, err = envelope.Parse(jsonOf(result{"jsonrpc": "2.0", "id": c.message.ID, "method": envelope.CallTool, "params": params})); err != nil {
		return err
	}
	c.params, err = c.message.ReadParams()
	return err
}

func membersOf(object []byte) result {
	members := result{}
	for key, value := range envelope.Members(object) {
		members[string(key)] = json.RawMessage(value)
	}
	return members
}

// greetMember opens an MCP session with a legacy member, for this one call.
func (c *call) greetMember() error {
	hello := c.aside(c.ctx, http.MethodPost, result{"id": 0, "method": envelope.Initialize, "params": result{
		"protocolVersion": envelope.LatestLegacy, "capabilities": result{}, "clientInfo": bundleClientInfo,
	}})
	var answer []byte
	err := hello.forward(func(reply *reply) (err error) {
		answer, err = reply.answer()
		return err
	})
	if c.pod, c.mcpSession = hello.pod, hello.mcpSession; err != nil {
		return err
	}
	version, _ := envelope.String(envelope.Member(envelope.Member(answer, "result"), "protocolVersion"))
	if !slices.Contains(envelope.Revisions, version) {
		return badGateway("the server %s did not accept the bundle's handshake", c.server.Ref).because(fmt.Errorf("it answered %.200s", answer))
	}
	c.header.Set(envelope.HeaderVersion, version)
	return c.aside(c.ctx, http.MethodPost, result{"method": envelope.Initialized}).forward(discardReply)
}

func (c *call) leaveMember() {
	if c.mcpSession.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), farewellPatience)
	defer cancel()
	_ = c.aside(ctx, http.MethodDelete, nil).forward(discardReply) // a pod that misses it expires the session itself
}

// aside is a request to the call's pod that is not the call, and leaves no record.
func (c *call) aside(ctx context.Context, verb string, message result) *call {
	aside := *c
	aside.ctx, aside.verb, aside.message, aside.params, aside.answered = ctx, verb, envelope.Message{}, envelope.Params{}, false
	if message != nil {
		message["jsonrpc"] = "2.0"
		aside.message, _ = envelope.Skim(jsonOf(message))
	}
	return &aside
}

func discardReply(reply *reply) error {
	_, _, err := reply.whole()
	return err
}
