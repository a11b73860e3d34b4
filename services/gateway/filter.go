package gateway

import (
	"bytes"
	"slices"

	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/envelope"
)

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

// member is a key of a result, and its raw value.
type member struct{ key, value []byte }

// filter takes out of a page what the caller may not see. What is left differs from caller to
// caller, so no shared cache may keep it.
func (c *call) filter(result []member) []byte {
	out := []byte("{")
	markPrivate := envelope.IsModern(c.version)
	for _, member := range result {
		key, value := member.key, member.value
		if string(key) == "cacheScope" {
			markPrivate = true
			continue
		}
		out = append(append(out, jsonOf(string(key))...), ':')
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
	out = append(slices.Grow(out, len(entries)), '[')
	for entry := range envelope.Elements(entries) {
		if c.maySee(list, entry) {
			out = append(append(out, entry...), ',')
		}
	}
	return append(bytes.TrimSuffix(out, []byte(",")), ']')
}
