package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// brokenReplies are written to the connection as they are. An endless one goes on until it is cut off.
var brokenReplies = map[string]string{
	"close":     "",
	"slow":      "",
	"reset":     "",
	"not-http":  "\x00\xff\x16garbage\r\n\r\n",
	"not-json":  "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 7\r\n\r\ngarbage",
	"cut-short": "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{\"jsonrpc\":",
	"cut-event": "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: {\"jsonrpc\":",

	"endless-header": "HTTP/1.1 200 OK\r\nX-Note: ",
	"endless-body":   "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n",
	"endless-event":  "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: ",
}

// withFaults runs a call that names a fault, and then fails to answer it in that way.
func withFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var call struct{ Params struct{ Arguments note } }
		_ = json.Unmarshal(body, &call)
		fault := call.Params.Arguments.Fault
		if fault == "" {
			next.ServeHTTP(w, r)
			return
		}

		writeDown(call.Params.Arguments)
		if fault == "slow" {
			time.Sleep(2 * time.Second)
		}
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		if fault == "reset" {
			_ = conn.(*net.TCPConn).SetLinger(0)
		}
		_, err = io.WriteString(conn, brokenReplies[fault])
		for filler := strings.Repeat("x", 64<<10); err == nil && strings.HasPrefix(fault, "endless"); {
			_, err = io.WriteString(conn, filler)
		}
	})
}
