package gateway

import (
	"net/http"

	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/envelope"
)

// methods says what kind of thing each known method uses. Any other method is itself the thing,
// and only a server without scopes lets it through.
var methods = map[string]access.Kind{
	envelope.CallTool:     access.Tool,
	envelope.GetPrompt:    access.Prompt,
	envelope.ReadResource: access.Resource,
	envelope.Subscribe:    access.Resource,
	envelope.Unsubscribe:  access.Resource,

	// What these two use is in their parameters.
	envelope.Complete: access.Method,
	envelope.Listen:   access.Server,

	// Lists are filtered on the way back.
	envelope.ListTools:     access.Server,
	envelope.ListPrompts:   access.Server,
	envelope.ListResources: access.Server,
	envelope.ListTemplates: access.Server,

	// A task was checked as the call that started it.
	"tasks/get":    access.Server,
	"tasks/list":   access.Server,
	"tasks/result": access.Server,
	"tasks/update": access.Server,
	"tasks/cancel": access.Server,

	envelope.Discover:                    access.Server,
	envelope.Initialize:                  access.Server,
	envelope.Initialized:                 access.Server,
	envelope.Ping:                        access.Server,
	envelope.Cancelled:                   access.Server,
	"logging/setLevel":                   access.Server,
	"notifications/progress":             access.Server,
	"notifications/roots/list_changed":   access.Server,
	"notifications/tasks/status":         access.Server,
	"notifications/elicitation/complete": access.Server,
}

// item is what the call uses.
func (c *call) item() access.Item {
	switch kind, known := methods[c.message.Method]; {
	case c.message.Method == "" || known && kind == access.Server:
		return access.Item{Kind: access.Server}
	case c.params.RefType == envelope.RefPrompt:
		return access.Item{Kind: access.Prompt, Name: c.params.Name}
	case c.params.RefType == envelope.RefResource:
		return access.Item{Kind: access.Resource, Name: c.params.Name}
	case !known || kind == access.Method:
		return access.Item{Kind: access.Method, Name: c.message.Method}
	default:
		return access.Item{Kind: kind, Name: c.params.Name}
	}
}

// isMetered reports whether the call is a use of a tool, prompt or resource.
func (c *call) isMetered() bool {
	method := c.message.Method
	return method == envelope.CallTool || method == envelope.GetPrompt || method == envelope.ReadResource
}

// isIdleStream reports whether the call only waits for news, and so never ends of itself.
func (c *call) isIdleStream() bool {
	return c.verb == http.MethodGet || c.message.Method == envelope.Listen
}

// tool is the name of the tool that is called, if any.
func (c *call) tool() string {
	if c.message.Method == envelope.CallTool {
		return c.params.Name
	}
	return ""
}
