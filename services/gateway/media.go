package gateway

import (
	"strconv"
	"strings"

	"github.com/toolquay/toolquay/internal/sse"
)

const jsonType = "application/json"

// Header values that every reply may share, because nothing changes them in place.
var (
	jsonContent   = []string{jsonType}
	streamContent = []string{sse.MediaType}
	noBuffering   = []string{"no"}
	noCaching     = []string{"no-cache, no-transform"}
)

// forms are the forms in which a client takes a reply.
type forms struct{ json, stream bool }

// acceptedForms reads Accept headers. Without any, everything is accepted.
func acceptedForms(accept []string) forms {
	if len(accept) == 0 || accept[0] == "" || len(accept) == 1 && accept[0] == acceptBoth {
		return forms{json: true, stream: true}
	}
	return forms{json: accepts(accept, jsonType), stream: accepts(accept, sse.MediaType)}
}

// acceptBoth is what the specification has clients send.
const acceptBoth = jsonType + ", " + sse.MediaType

// accepts lets the most specific range that covers mediaType decide, as RFC 9110 says.
func accepts(accept []string, mediaType string) (accepted bool) {
	family, _, _ := strings.Cut(mediaType, "/")
	best := -1
	for entry := range strings.SplitSeq(strings.Join(accept, ","), ",") {
		for rank, covering := range [...]string{"*/*", family + "/*", mediaType} {
			if rank > best && hasMediaType(entry, covering) {
				best, accepted = rank, !hasZeroQuality(entry)
			}
		}
	}
	return accepted
}

func hasZeroQuality(entry string) bool {
	for parameter := range strings.SplitSeq(entry, ";") {
		if name, value, _ := strings.Cut(strings.TrimSpace(parameter), "="); strings.EqualFold(name, "q") {
			quality, err := strconv.ParseFloat(value, 64)
			return err == nil && quality == 0
		}
	}
	return false
}

// hasMediaType ignores letter case and parameters.
func hasMediaType(value, mediaType string) bool {
	value, _, _ = strings.Cut(value, ";")
	return strings.EqualFold(strings.TrimSpace(value), mediaType)
}
