package fastlane

import (
	"bytes"
	"net/http"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// parse reads the head of the request that data starts with, and returns the size of the whole
// request. While that cannot be known yet, it is one more than data holds.
//
// It is no HTTP parser: it recognises one narrow form, and calls whatever else there is not plain.
// A fuzz test holds that net/http reads each plain request the same.
func parse(data []byte, request *http.Request) (size int, plain bool) {
	end := bytes.Index(data, []byte("\r\n\r\n"))
	if end < 0 {
		return len(data) + 1, true
	}
	line, fields, _ := strings.Cut(string(data[:end]), "\r\n")
	method, rest, _ := strings.Cut(line, " ")
	target, protocol, _ := strings.Cut(rest, " ")
	if protocol != "HTTP/1.1" || !isPlainMethod(method) || !strings.HasPrefix(target, "/") {
		return 0, false
	}
	*request = http.Request{Method: method, RequestURI: target, Proto: protocol, ProtoMajor: 1, ProtoMinor: 1, Body: http.NoBody}
	var err error
	if request.URL, err = url.ParseRequestURI(target); err != nil || !readFields(fields, request) {
		return 0, false
	}
	return end + len("\r\n\r\n") + int(request.ContentLength), true
}

func isPlainMethod(method string) bool {
	return method == http.MethodPost || method == http.MethodGet || method == http.MethodDelete || method == http.MethodOptions
}

func readFields(fields string, request *http.Request) (plain bool) {
	values := make([]string, 0, strings.Count(fields, "\n")+1) // one array serves all fields
	request.Header = make(http.Header, cap(values)-1)
	for field := range strings.SplitSeq(fields, "\r\n") {
		name, value, found := strings.Cut(field, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return false
		}
		name, value = textproto.CanonicalMIMEHeaderKey(name), textproto.TrimString(value)
		switch name {
		case "Host":
			if request.Host != "" || value == "" || !httpguts.ValidHostHeader(value) {
				return false
			}
			request.Host = value
			continue
		case "Content-Length":
			length, err := strconv.ParseUint(value, 10, 16)
			if request.ContentLength = int64(length); err != nil {
				return false
			}
		case "Connection":
			if !strings.EqualFold(value, "keep-alive") {
				return false
			}
		case "Transfer-Encoding", "Expect", "Upgrade", "Trailer", "Pragma":
			return false
		}
		if request.Header[name] != nil {
			return false
		}
		values = append(values, value)
		request.Header[name] = values[len(values)-1 : len(values) : len(values)]
	}
	return request.Host != ""
}

// body is a request's body that is all in memory.
type body struct{ bytes.Reader }

func newBody(data []byte) *body {
	b := new(body)
	b.Reset(data)
	return b
}

func (*body) Close() error { return nil }
