// Package compat fails when a change would break what a release has promised. `make record` keeps
// a release's promises in testdata/VERSION, as one fact to a line.
package compat

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// fact is one thing that is so of a subject, such as a field or a flag. How it may change depends
// on its aspect:
//
//	max…, min…  a bound, which may widen or go
//	one of      a JSON list of values, which may grow or go
//	rule        any other demand on users, which may go
//
// None of those may be added to a subject that exists. Facts of all other aspects may be added, and
// must stay as they are.
type fact struct{ subject, aspect, value string }

const (
	oneOf     = "one of"
	rule      = "rule"
	separator = " | "
)

func (f fact) String() string { return f.subject + separator + f.aspect + separator + f.value }

func (f fact) isBound() bool {
	return strings.HasPrefix(f.aspect, "max") || strings.HasPrefix(f.aspect, "min")
}

func (f fact) restricts() bool { return f.isBound() || f.aspect == oneOf || f.aspect == rule }

// admitsAllOf reports whether a restriction lets through all that an earlier one did.
func (f fact) admitsAllOf(earlier fact) bool {
	switch {
	case f.aspect != earlier.aspect:
		return false
	case f.aspect == oneOf:
		var now, then []any
		_, _ = json.Unmarshal([]byte(f.value), &now), json.Unmarshal([]byte(earlier.value), &then)
		return then != nil && !slices.ContainsFunc(then, func(value any) bool { return !slices.Contains(now, value) })
	case f.isBound():
		now, then := must(strconv.ParseFloat(f.value, 64)), must(strconv.ParseFloat(earlier.value, 64))
		return now == then || now > then == strings.HasPrefix(f.aspect, "max")
	default:
		return f.value == earlier.value
	}
}

type facts map[fact]bool

// add writes a string as it is, on one line, and any other value as JSON.
func (s facts) add(subject, aspect string, value any) {
	text, ok := value.(string)
	if !ok || text == "" {
		text = string(must(json.Marshal(value)))
	}
	s[fact{subject, aspect, strings.Join(strings.Fields(text), " ")}] = true
}

func (s facts) String() string {
	var lines []string
	for f := range s {
		lines = append(lines, f.String()+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func parse(text string) facts {
	s := facts{}
	for line := range strings.Lines(text) {
		parts := strings.SplitN(line, separator, 3)
		s.add(parts[0], parts[1], parts[2])
	}
	return s
}

// breaks lists each way in which now is less than what was promised.
func breaks(promised, now facts) (found []string) {
	bySubject := map[string][]fact{}
	for f := range promised {
		bySubject[f.subject] = append(bySubject[f.subject], f)
		if !f.restricts() && !now[f] {
			found = append(found, fmt.Sprint("removed or changed: ", f))
		}
	}
	for f := range now {
		if earlier := bySubject[f.subject]; f.restricts() && earlier != nil && !slices.ContainsFunc(earlier, f.admitsAllOf) {
			found = append(found, fmt.Sprint("stricter than before: ", f))
		}
	}
	slices.Sort(found)
	return found
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
