package fastlane

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"
)

const post = "POST /a%2Fb?c=d HTTP/1.1\r\nHost: example.com\r\ncontent-length:  2 \r\nConnection: Keep-Alive\r\n\r\nhi"

func get(path string, fields ...string) string {
	return strings.Join(append([]string{"GET " + path + " HTTP/1.1", "Host: example.com"}, fields...), "\r\n") + "\r\n\r\n"
}

// requests says of each whether it belongs in the lane.
var requests = map[string]bool{
	post:     true,
	get("/"): true,

	get("/", "Transfer-Encoding: chunked") + "2\r\nhi\r\n0\r\n\r\n": false,
	get("/", "Content-Length: 2", "Content-Length: 2") + "hi":       false,
	get("/", "Content-Length: 9000") + strings.Repeat("x", 9000):    false,
	get("/", "Cookie: "+strings.Repeat("x", 9000)):                  false,
	get("/", "Accept: a", "Accept: b"):                              false,
	get("/", "Accept: a", " folded"):                                false,
	get("/", "Connection: close"):                                   false,
	get("/", "Expect: 100-continue"):                                false,
	get("http://example.com/"):                                      false,
	"GET / HTTP/1.1\nHost: example.com\n\n":                         false,
	"GET / HTTP/1.0\r\n\r\n":                                        false,
}

func FuzzAgreesWithNetHTTP(f *testing.F) {
	for request := range requests {
		f.Add([]byte(request))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var ours http.Request
		size, plain := parse(data, &ours)
		if !plain || size > len(data) {
			return
		}
		reader := bufio.NewReader(bytes.NewReader(data))
		theirs, err := http.ReadRequest(reader)
		if err != nil {
			t.Fatalf("net/http refuses it: %v", err)
		}
		body, _ := io.ReadAll(theirs.Body)
		rest, _ := io.ReadAll(reader)
		if theirs.Body = ours.Body; len(rest) != len(data)-size || len(body) != int(ours.ContentLength) || !reflect.DeepEqual(theirs, &ours) {
			t.Errorf("net/http reads %+v and leaves %d bytes; the lane reads %+v and leaves %d", theirs, len(rest), ours, len(data)-size)
		}
	})
}

// client is one connection to a server, with or without the lane before it.
type client struct {
	net.Conn
	t      *testing.T
	reader *bufio.Reader
}

func start(t *testing.T, withLane bool, handler http.HandlerFunc) (listener net.Listener, connect func() *client) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return context.Background() },
	}
	if withLane {
		listener = Listen(listener, server)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return listener, func() *client {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		return &client{Conn: conn, t: t, reader: bufio.NewReader(conn)}
	}
}

// reply describes the next reply, apart from its date.
func (c *client) reply() string {
	reply, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return "no reply"
	}
	body, err := io.ReadAll(reply.Body)
	reply.Header.Del("Date")
	return fmt.Sprintf("%s %v %v close=%v %q %v", reply.Status, reply.Header, reply.TransferEncoding, reply.Close, body, err)
}

func TestOnlyPlainRequestsTakeTheLaneAndNoneIsLost(t *testing.T) {
	_, connect := start(t, true, func(w http.ResponseWriter, _ *http.Request) {
		_, inLane := w.(*response)
		fmt.Fprint(w, "lane=", inLane)
	})
	for request, plain := range requests {
		c := connect()
		fmt.Fprint(c, post, request)
		if first, second := c.reply(), c.reply(); !strings.Contains(first, "lane=true") || !strings.Contains(second, fmt.Sprint("lane=", plain)) {
			t.Errorf("%.80q: the replies are %s and %s", request, first, second)
		}
	}
	for _, malformed := range []string{get("/", "Content-Length: +2"), get("/", "Host: other"), get("/", "Bad Name: a"), get("/%zz")} {
		c := connect()
		if fmt.Fprint(c, malformed); !strings.HasPrefix(c.reply(), "400") {
			t.Errorf("%q was not refused", malformed)
		}
	}
}

func TestRepliesAreThoseOfNetHTTP(t *testing.T) {
	long := strings.Repeat("<p>", 3000)
	for name, handler := range map[string]http.HandlerFunc{
		"empty": func(http.ResponseWriter, *http.Request) {},
		"echo":  func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) },
		"long":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, long) },
		"redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/a\r\nSet-Cookie: b", http.StatusFound)
		},
		"no content": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "dropped", http.StatusNoContent) },
		"last":       func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") },
		"panic":      func(http.ResponseWriter, *http.Request) { panic("broken") },
		"long with a length": func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "a.txt", time.Time{}, strings.NewReader(long))
		},
		"shorter than it said": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "5")
			fmt.Fprint(w, "hi")
		},
		"flushed": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "a")
			w.(http.Flusher).Flush()
			w.Header().Set("Too", "late")
			fmt.Fprint(w, "b")
		},
	} {
		var replies [2]string
		for i := range replies {
			_, connect := start(t, i == 1, handler)
			c := connect()
			for range 2 {
				fmt.Fprint(c, post)
				replies[i] += c.reply() + "\n"
			}
		}
		if replies[0] != replies[1] {
			t.Errorf("%s: net/http gives\n%.300s\nand the lane\n%.300s", name, replies[0], replies[1])
		}
	}
}

func TestSlowRequestsAreWatched(t *testing.T) {
	release, left := make(chan struct{}), make(chan struct{})
	_, connect := start(t, true, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			time.Sleep(2 * watchAfter) // long enough to be watched, though the test holds either way
		case <-r.Context().Done():
			close(left)
		}
	})
	c := connect()
	fmt.Fprint(c, post)
	c.Close()
	<-left

	close(release)
	c = connect()
	for range 2 {
		if fmt.Fprint(c, post); !strings.HasPrefix(c.reply(), "200") {
			t.Error("the connection did not outlive a watched request")
		}
	}
}

func TestDrain(t *testing.T) {
	begun, release := make(chan struct{}), make(chan struct{})
	listener, connect := start(t, true, func(_ http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/slow":
			begun <- struct{}{}
			<-release
		case "/endless":
			begun <- struct{}{}
			<-r.Context().Done()
		}
	})
	idle, slow, endless := connect(), connect(), connect()
	fmt.Fprint(idle, get("/"))
	idle.reply()
	fmt.Fprint(slow, get("/slow"))
	fmt.Fprint(endless, get("/endless"))
	<-begun
	<-begun

	listener.Close()
	if _, err := idle.reader.ReadByte(); err != io.EOF {
		t.Errorf("reading the idle connection: %v", err)
	}
	if close(release); !strings.Contains(slow.reply(), "close=true") {
		t.Error("the slow request was not finished")
	}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if err := listener.(*Listener).Drain(over); err == nil || endless.reply() != "no reply" {
		t.Errorf("the endless request was not cut off: %v", err)
	}
}
