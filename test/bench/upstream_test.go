//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/valyala/fasthttp"
	"google.golang.org/protobuf/encoding/protowire"
)

const upstreamVariable = "TOOLQUAY_BENCH_UPSTREAM"

// exchange is a request, the canned reply to it, and what is left of that behind the gateway.
type exchange struct {
	name, method, tool string
	streamed           bool
	reply, filtered    []byte
}

var (
	smallCall    = exchange{name: "300 B result", method: "tools/call", tool: "get_small", reply: result(300)}
	streamedCall = exchange{name: "the same over SSE", method: "tools/call", tool: "get_event", streamed: true,
		reply: fmt.Appendf(nil, "event: message\ndata: %s\n\n", result(300))}
	largeCall = exchange{name: "1 MiB result", method: "tools/call", tool: "get_large", reply: result(1 << 20)}
	toolList  = exchange{name: "200 tools, half hidden", method: "tools/list", reply: tools("get_", "set_"), filtered: tools("get_")}

	exchanges = []exchange{smallCall, streamedCall, largeCall, toolList}
)

// body is a 200-byte request.
func (e exchange) body() string {
	const form = `{"jsonrpc":"2.0","id":1,"method":%q,"params":{"name":%q,"arguments":{"city":"Beijing","days":3,"note":"%s"}}}`
	padding := 200 - len(fmt.Sprintf(form, e.method, e.tool, ""))
	return fmt.Sprintf(form, e.method, e.tool, strings.Repeat("x", padding))
}

func result(size int) []byte {
	const start, end = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"`, `"}],"isError":false}}`
	const sentence = `It is \"sunny\" in Beijing, at 22 degrees, with a light wind from the north-west.\n`
	room := size - len(start) - len(end)
	return []byte(start + strings.Repeat(sentence, room/len(sentence)) + strings.Repeat(".", room%len(sentence)) + end)
}

func tools(prefixes ...string) []byte {
	var entries []string
	for i := range 100 {
		for _, prefix := range prefixes {
			entries = append(entries, fmt.Sprintf(`{"name":"%s%d","description":"%s","inputSchema":{"type":"object",`+
				`"properties":{"city":{"type":"string"},"days":{"type":"integer"}},"required":["city"]}}`,
				prefix, i, strings.Repeat("Looks something up. ", 10)))
		}
	}
	return []byte(`{"jsonrpc":"2.0","id":1,"result":{"tools":[` + strings.Join(entries, ",") + `]}}`)
}

// startUpstream runs this program again as the canned server, which is also the sink for spans.
func startUpstream(t *testing.T) *process {
	address := freeAddress()
	return start(t, "direct", address, loadCore, []string{upstreamVariable + "=" + address}, must(os.Executable()))
}

func serveUpstream(address string) {
	var spans atomic.Int64
	replies := map[string]exchange{}
	for _, e := range exchanges {
		replies[e.body()] = e
	}
	server := fasthttp.Server{MaxRequestBodySize: 64 << 20, Handler: func(ctx *fasthttp.RequestCtx) {
		switch e, known := replies[string(ctx.PostBody())]; {
		case known && e.streamed:
			ctx.SetContentType("text/event-stream")
			ctx.SetBodyStream(bytes.NewReader(e.reply), -1)
		case known:
			ctx.SetContentType("application/json")
			ctx.Response.SetBodyRaw(e.reply)
		case string(ctx.Path()) == "/v1/traces":
			spans.Add(countNested(ctx.PostBody(), 1, 2, 2)) // resource_spans, scope_spans, spans
		case string(ctx.Path()) == "/spans":
			fmt.Fprint(ctx, spans.Load())
		case ctx.IsGet():
			ctx.HijackSetNoResponse(true)
			ctx.Hijack(holdStream)
		default:
			ctx.SetStatusCode(fasthttp.StatusBadRequest)
		}
	}}
	panic(server.ListenAndServe(address))
}

func holdStream(conn net.Conn) {
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: open\n\n")
	_, _ = conn.Read(make([]byte, 1))
}

// countNested counts the messages at a path of field numbers, without the cost of decoding them.
func countNested(message []byte, path ...protowire.Number) (count int64) {
	if len(path) == 0 {
		return 1
	}
	for len(message) > 0 {
		number, _, tagLength := protowire.ConsumeTag(message)
		if number == path[0] {
			nested, _ := protowire.ConsumeBytes(message[tagLength:])
			count += countNested(nested, path[1:]...)
		}
		_, _, length := protowire.ConsumeField(message)
		message = message[length:]
	}
	return count
}
