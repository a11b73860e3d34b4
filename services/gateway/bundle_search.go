package gateway

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"net/http"
	"strings"

	strictjson "github.com/go-json-experiment/json"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/rank"
)

const (
	searchTools = "search_tools"
	callTool    = "call_tool"

	defaultFound = 5
	maxFound     = 20
)

//go:embed bundle_search.json
var searchModeTools json.RawMessage

// searchBundle answers search_tools. Only permitted tools are ranked, so hidden ones shape nothing.
func (c *call) searchBundle(w http.ResponseWriter) error {
	if err := c.spendLimits(); err != nil {
		return err
	}
	var asked struct {
		Query string `json:"query"`
		Limit int    `json:"limit"`
	}
	if json.Unmarshal(c.params.Arguments, &asked) != nil || strings.TrimSpace(asked.Query) == "" || asked.Limit < 0 {
		return c.toolError(audit.ToolError, `Say what you want to do, as in {"query": "refund an order"}. The limit, if given, is a number from 1 to 20.`)
	}

	tools := c.permittedTools()
	documents := make([]*rank.Document, len(tools))
	for i, tool := range tools {
		documents[i] = tool.Document()
	}
	var best []bundledTool
	for _, i := range rank.Best(asked.Query, documents, min(cmp.Or(asked.Limit, defaultFound), maxFound)) {
		best = append(best, tools[i])
	}

	found := result{"tools": definitions(best)}
	if len(best) == 0 {
		found["hint"] = "No tool has any of these words in its name or description. Try other words for the action and its object."
	}
	answer := textResult(string(jsonOf(found)), false)
	answer["structuredContent"] = found
	return c.answerWith(w, answer)
}

// unwrapCall reads the arguments of call_tool. It refuses a key that is repeated or unknown.
func (c *call) unwrapCall() (name string, arguments json.RawMessage, err error) {
	var asked struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if strictjson.Unmarshal(c.params.Arguments, &asked, strictjson.RejectUnknownMembers(true)) != nil || asked.Name == "" {
		return "", nil, c.toolError(audit.ToolError, `Give exactly {"name": …, "arguments": {…}}, with a name that search_tools returned, and each key once.`)
	}
	return asked.Name, asked.Arguments, nil
}
