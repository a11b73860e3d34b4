package gateway

import (
	"bytes"
	"encoding/json"
	"net/http"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/sse"
)

// result is a result that the gateway makes itself.
type result map[string]any

func textResult(text string, isError bool) result {
	return result{"content": []result{{"type": "text", "text": text}}, "isError": isError}
}

// encode completes a result for the caller's era.
func (c *call) encode(made result) json.RawMessage {
	if envelope.IsModern(c.version) {
		made["resultType"] = "complete"
		if method := c.message.Method; method == envelope.Discover || method == envelope.ListTools {
			made["ttlMs"], made["cacheScope"] = 0, "private"
		}
	}
	return jsonOf(made)
}

// jsonOf encodes values that cannot fail to encode: strings, numbers, and JSON that has been parsed.
func jsonOf(value any) json.RawMessage {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes())
}

// toolError refuses a tool call in words that its client hands to the model.
func (c *call) toolError(outcome audit.Outcome, text string) *refusal {
	refused := refuse(http.StatusOK, outcome, "the gateway answered with a tool error")
	refused.result = c.encode(textResult(text, true))
	return refused
}

// answerWith ends a call that no pod has to hear of.
func (c *call) answerWith(w http.ResponseWriter, made result) error {
	c.outcome = audit.OK
	return c.writeAnswer(w, envelope.Response(c.message.ID, c.encode(made)))
}

func (c *call) writeAnswer(w http.ResponseWriter, answer []byte) error {
	if c.accepts.json {
		return writeBody(w, http.StatusOK, jsonContent, answer)
	}
	return writeBody(w, http.StatusOK, streamContent, sse.Message(answer).Append(nil))
}
