package openapi

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
)

var base = &url.URL{Scheme: "https", Host: "api.example"}

func TestEachStyleWritesAStringAnArrayAndAnObject(t *testing.T) {
	values := []any{"a b", []any{"a", "b,"}, object{"x": "1", "y": true}}
	for declared, want := range map[string]string{
		"in: path":                                   "/a%20b /a,b%2C /x,1,y,true",
		"in: path, explode: true":                    "/a%20b /a,b%2C /x=1,y=true",
		"in: path, style: label":                     "/.a%20b /.a,b%2C /.x,1,y,true",
		"in: path, style: label, explode: true":      "/.a%20b /.a.b%2C /.x=1.y=true",
		"in: path, style: matrix":                    "/;p=a%20b /;p=a,b%2C /;p=x,1,y,true",
		"in: path, style: matrix, explode: true":     "/;p=a%20b /;p=a;p=b%2C /;x=1;y=true",
		"in: query":                                  "/?p=a%20b /?p=a&p=b%2C /?x=1&y=true",
		"in: query, explode: false":                  "/?p=a%20b /?p=a,b%2C /?p=x,1,y,true",
		"in: query, style: spaceDelimited":           "/?p=a%20b /?p=a%20b%2C /?p=x%201%20y%20true",
		"in: query, style: pipeDelimited":            "/?p=a%20b /?p=a%7Cb%2C /?p=x%7C1%7Cy%7Ctrue",
		"in: query, style: deepObject":               "/?p=a%20b /?p%5B0%5D=a&p%5B1%5D=b%2C /?p%5Bx%5D=1&p%5By%5D=true",
		"in: query, content: {application/json: {}}": "/?p=%22a%20b%22 /?p=%5B%22a%22%2C%22b%2C%22%5D /?p=%7B%22x%22%3A%221%22%2C%22y%22%3Atrue%7D",
	} {
		path := "/"
		if strings.HasPrefix(declared, "in: path") {
			path = "/{p}"
		}
		operations, _ := toolsOf(t, fmt.Sprintf(`{openapi: 3.1.0, paths: {%q: {get: {parameters: [{name: p, %s}]}}}}`, path, declared))
		var got []string
		for _, value := range values {
			request, err := operations[0].request(base, object{"p": value})
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, strings.TrimPrefix(request.url, base.String()))
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", declared, got, want)
		}
	}
}

func TestAnyTextIsRefusedOrArrivesAsItself(t *testing.T) {
	operations, _ := toolsOf(t, `{openapi: 3.1.0, paths: {"/é f/{id}/x?beta=1#one": {get: {parameters: [{name: id, in: path}, {name: id, in: query}]}}}}`)
	pieces := strings.Split(`. .. / \ ? # & = % %2F %2e + ; @ : é a {id}`+" \n \x00", " ")
	random, sent := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
		text := strings.Join(pieces[:random.IntN(5)], "")
		request, err := operations[0].request(base, object{"id": text, "id_query": text})
		if err != nil {
			continue
		}
		sent++
		address, err := url.Parse(request.url)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		segments := strings.Split(address.EscapedPath(), "/")
		segment, _ := url.PathUnescape(segments[2])
		wantQuery := url.Values{"beta": {"1"}, "id": {text}}
		if len(segments) != 4 || segment != text || address.Query().Encode() != wantQuery.Encode() || slices.Contains(strings.Split(address.Path, "/"), "..") {
			t.Fatalf("%q gave %s", text, request.url)
		}
	}
	if sent < 2500 {
		t.Errorf("only %d requests were made", sent)
	}
}
