package gateway

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/telemetry"
)

// inspect notes what a pod's message says of the call's outcome, and returns as much of it as the
// caller may see, which may be nothing.
//
// It goes by the message's shape, not by what was asked: a resumed stream replays answers to
// requests that another replica saw, and a client can make two requests share an id.
func (c *call) inspect(data []byte) ([]byte, error) {
	c.chargeForReply(len(data))
	message, err := envelope.Skim(data)
	switch {
	case err != nil:
		return nil, err
	case message.Method == envelope.ResourceUpdated && !c.maySee(lists["resources"], message.Params):
		return nil, nil
	case !message.IsResponse():
		return data, nil
	}
	failed, listed := false, false
	for key, value := range envelope.Members(message.Result) {
		_, isList := lists[string(key)]
		listed = listed || isList
		failed = failed || string(key) == "isError" && string(value) == "true"
	}
	if c.verb == http.MethodPost {
		c.noteAnswer(message.Error, failed)
	}
	if listed {
		return envelope.Replace(data, message.Result, c.filter(message.Result)), nil
	}
	return data, nil
}

func (c *call) noteStatus(status int) {
	switch {
	case status >= http.StatusBadRequest:
		c.outcome, c.errorType = audit.Error, strconv.Itoa(status)
	case c.message.IsRequest() && !c.isIdleStream():
		c.outcome = audit.Cancelled // as a reply that ends without an answer was
	default:
		c.outcome = audit.OK
	}
}

func (c *call) noteAnswer(errorObject json.RawMessage, toolFailed bool) {
	c.answered = true
	switch code := envelope.Member(errorObject, "code"); {
	case code != nil:
		c.outcome, c.errorType = audit.Error, string(code)
	case toolFailed:
		c.outcome, c.errorType = audit.ToolError, telemetry.ToolError
	case c.errorType == "":
		c.outcome = audit.OK
	}
}

// list describes the entries of one of a server's lists.
type list struct {
	kind    access.Kind
	nameKey string
}

// lists are keyed as in a result.
var lists = map[string]list{
	"tools":             {access.Tool, "name"},
	"prompts":           {access.Prompt, "name"},
	"resources":         {access.Resource, "uri"},
	"resourceTemplates": {access.Resource, "uriTemplate"},
}

// maySee is the one test that decides whether an entry of a list is shown.
func (c *call) maySee(list list, entry []byte) bool {
	name, _ := envelope.String(envelope.Member(entry, list.nameKey))
	return c.server.Policy.Allows(c.caller.Principal, c.caller.Grant, access.Item{Kind: list.kind, Name: name}) &&
		(list.kind != access.Tool || c.isOnPin(entry))
}

// filter takes out of a page what the caller may not see. What is left differs from caller to
// caller, so no shared cache may keep it.
func (c *call) filter(result []byte) []byte {
	out := append(make([]byte, 0, len(result)+len(privateScope)+2), '{')
	markPrivate := envelope.IsModern(c.version)
	for key, value := range envelope.Members(result) {
		if string(key) == "cacheScope" {
			markPrivate = true
			continue
		}
		quoted, _ := json.Marshal(string(key))
		out = append(append(out, quoted...), ':')
		if list, isList := lists[string(key)]; isList && value[0] == '[' {
			out = c.appendVisible(out, list, value)
		} else {
			out = append(out, value...)
		}
		out = append(out, ',')
	}
	if markPrivate {
		out = append(out, privateScope...)
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}

const privateScope = `"cacheScope":"private"`

func (c *call) appendVisible(out []byte, list list, entries []byte) []byte {
	out = append(out, '[')
	for entry := range envelope.Elements(entries) {
		if c.maySee(list, entry) {
			out = append(append(out, entry...), ',')
		}
	}
	return append(bytes.TrimSuffix(out, []byte(",")), ']')
}
