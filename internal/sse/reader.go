package sse

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

const (
	// idleBuffer is all that a reader holds on to between events.
	idleBuffer = 1 << 10
	// fieldAllowance is how far a line may exceed the limit, so that its field name does not count.
	fieldAllowance = len("\ufeffretry: ")
)

// ErrTooLarge means that an event is past the reader's limit. The stream cannot be read further.
var ErrTooLarge = errors.New("the event is too large")

// Reader splits a stream into events.
type Reader struct {
	source io.Reader
	limit  int
	err    error

	buffer  []byte
	next    int  // where the unread part of buffer starts
	begun   bool // past the place of a byte-order mark
	afterCR bool // the last line ended in CR, so an LF belongs to it
}

// NewReader reads events whose fields hold at most limit bytes.
func NewReader(source io.Reader, limit int) *Reader {
	return &Reader{source: source, limit: limit}
}

// Next returns the next event as soon as it is whole, and io.EOF at the end. As the standard says,
// an unfinished last event is dropped. A comment is returned at once as an event of its own, unless
// it stands inside another.
func (r *Reader) Next() (Event, error) {
	var event Event
	for started := false; ; {
		line, err := r.line()
		if err != nil {
			return Event{}, err
		}
		name, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line) == 0 && started:
			return event, nil
		case len(line) == 0:
		case len(name) == 0 && !started:
			return Event{Comment: clone(value)}, nil
		default:
			started = event.set(name, value) || started
		}
		if len(event.Data) > r.limit {
			return Event{}, ErrTooLarge
		}
	}
}

// set applies one line, and reports whether its field is known.
func (e *Event) set(name, value []byte) bool {
	switch string(name) {
	case "event":
		e.Name = clone(value)
	case "id":
		e.ID = clone(value)
	case "retry":
		e.Retry = clone(value)
	case "data":
		if e.Data == nil {
			e.Data = clone(value)
		} else {
			e.Data = append(append(e.Data, '\n'), value...)
		}
	default:
		return false
	}
	return true
}

// clone never returns nil, which would mean that the field is absent.
func clone(value []byte) []byte { return append([]byte{}, value...) }

// line returns the next line, which is valid until the next call.
func (r *Reader) line() ([]byte, error) {
	for searched := 0; ; {
		if r.afterCR && r.next < len(r.buffer) {
			r.afterCR = false
			if r.buffer[r.next] == '\n' {
				r.next++
			}
		}
		unread := r.buffer[r.next:]
		if end := indexLineEnd(unread[searched:]); end >= 0 {
			return r.take(searched + end), nil
		}
		if searched = len(unread); searched > r.limit+fieldAllowance {
			return nil, ErrTooLarge
		}
		if r.err != nil {
			return nil, r.err
		}
		r.fill()
	}
}

// take consumes a line of the given length, and its ending.
func (r *Reader) take(length int) []byte {
	line := r.buffer[r.next : r.next+length]
	r.afterCR = r.buffer[r.next+length] == '\r'
	r.next += length + 1
	if !r.begun {
		r.begun = true
		return bytes.TrimPrefix(line, []byte("\ufeff"))
	}
	return line
}

// fill reads once from the source.
func (r *Reader) fill() {
	unread := r.buffer[r.next:]
	switch {
	case len(unread) == 0 && cap(r.buffer) != idleBuffer:
		r.buffer = make([]byte, 0, idleBuffer)
	case r.next > 0:
		r.buffer = append(r.buffer[:0], unread...)
	case len(unread) == cap(r.buffer):
		r.buffer = slices.Grow(r.buffer, len(unread))
	}
	r.next = 0
	var n int
	n, r.err = r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
	r.buffer = r.buffer[:len(r.buffer)+n]
}
