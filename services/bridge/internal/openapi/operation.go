package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolquay/toolquay/services/bridge/internal/remote"
)

const maxSchemaBytes = 1 << 20

// operation is one tool, and how to turn its arguments into a request.
type operation struct {
	tool   *mcp.Tool
	schema json.RawMessage
	// validator is compiled when it is first needed, as most tools of a large API never are.
	validator func() (*jsonschema.Schema, error)

	method, path string
	// query is the part that no argument may change.
	query      url.Values
	parameters []parameter
	body       *body
}

// inputs collects the arguments of a tool.
type inputs struct {
	*converter
	properties object
	required   []string
	names      namer
}

// add declares an argument, and returns the name that it got.
func (in *inputs) add(name string, schema any, source object, required bool) (string, error) {
	converted, err := in.convertObject(schema)
	if err != nil {
		return "", err
	}
	if description := field[string](source, "description"); description != "" {
		converted["description"] = description
	}
	if usableName(name) != name {
		converted["title"] = name
	}
	name = in.names.take(name)
	in.properties[name] = converted
	if required {
		in.required = append(in.required, name)
	}
	return name, nil
}

func (in *inputs) encode() (json.RawMessage, error) {
	schema := object{"type": "object", "properties": in.properties, "additionalProperties": false}
	if len(in.required) > 0 {
		schema["required"] = in.required
	}
	if definitions := in.definitions(); len(definitions) > 0 {
		schema["$defs"] = definitions
	}
	encoded, err := marshal(schema)
	if len(encoded) > maxSchemaBytes {
		return nil, fmt.Errorf("its input schema is larger than %d MiB", maxSchemaBytes>>20)
	}
	return encoded, err
}

func (d *document) operation(entry entry, client *remote.Client) (*operation, error) {
	switch {
	case entry.method == http.MethodTrace:
		return nil, errors.New("TRACE would show the API's credentials")
	case !strings.HasPrefix(entry.path, "/"):
		return nil, errors.New("its path does not start with /")
	}
	// Descriptions add a query or fragment to give one path several operations of one method.
	template, _, _ := strings.Cut(entry.path, "#")
	path, query, _ := strings.Cut(template, "?")
	fixed, err := url.ParseQuery(query)
	if err != nil || placeholder.MatchString(query) {
		return nil, errors.New("the query in its path is not a fixed one")
	}
	maps.Copy(fixed, client.URL.Query())
	op := &operation{method: entry.method, path: path, query: fixed}
	in := &inputs{converter: newConverter(d), properties: object{}, names: namer{}}
	if op.body, err = in.addBody(entry.source["requestBody"]); err != nil {
		return nil, err
	}
	if op.parameters, err = in.addParameters(entry, op, client); err != nil {
		return nil, err
	}
	if op.schema, err = in.encode(); err != nil {
		return nil, err
	}
	// One invalid schema makes a model's API refuse every tool that it is offered with.
	if _, err := compile(op.schema); err != nil {
		return nil, fmt.Errorf("its input schema is not valid: %s", complaints(err))
	}
	op.validator = sync.OnceValues(func() (*jsonschema.Schema, error) { return compile(op.schema) })
	op.tool = &mcp.Tool{
		Name:        entry.name,
		Description: describe(entry),
		InputSchema: op.schema,
		Annotations: annotate(entry.method),
	}
	return op, nil
}

func describe(entry entry) string {
	text := func(key string) string {
		return strings.TrimSpace(cmp.Or(field[string](entry.source, key), field[string](entry.item, key)))
	}
	summary, description := text("summary"), text("description")
	if !strings.HasPrefix(description, summary) {
		description = strings.TrimSpace(summary + "\n\n" + description)
	}
	description = cmp.Or(description, entry.method+" "+entry.path)
	if field[bool](entry.source, "deprecated") {
		return "Deprecated. " + description
	}
	return description
}

// annotate says what HTTP promises of a method. Of POST it promises nothing.
func annotate(method string) *mcp.ToolAnnotations {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false)}
	case http.MethodPut, http.MethodDelete:
		return &mcp.ToolAnnotations{IdempotentHint: true, DestructiveHint: new(true)}
	case http.MethodPatch:
		return &mcp.ToolAnnotations{DestructiveHint: new(true)}
	default:
		return &mcp.ToolAnnotations{}
	}
}

// marshal is json.Marshal without its escapes for HTML.
func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}
