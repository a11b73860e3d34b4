package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/toolquay/toolquay/services/bridge/internal/remote"
)

const (
	// maxListBytes keeps the list of tools within what the gateway and the operator read.
	maxListBytes = 12 << 20
	maxTools     = 5000
)

var methods = []string{
	http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
	http.MethodTrace,
}

// entry is an operation as the description has it.
type entry struct {
	name, method, path string
	item, source       object
}

func (e entry) id() string { return field[string](e.source, "operationId") }

func (e entry) String() string { return fmt.Sprintf("%s (%s %s)", e.name, e.method, e.path) }

// operations returns the chosen operations that can be tools, and a warning for each that cannot.
func (d *document) operations(patterns []string, client *remote.Client) (operations []*operation, warnings []string) {
	entries, warnings := d.entries()
	if len(entries) == 0 {
		warnings = append(warnings, "the description has no operations")
	}
	entries, unmatched := choose(entries, patterns)
	for _, pattern := range unmatched {
		warnings = append(warnings, fmt.Sprintf("the pattern %q in operations matches none", pattern))
	}

	size := 0
	for i, entry := range entries {
		operation, err := d.operation(entry, client)
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s is not a tool: %v", entry, err))
			continue
		}
		if size += len(operation.schema) + len(operation.tool.Description); size > maxListBytes || len(operations) == maxTools {
			full := fmt.Sprintf("%d operations, from %s on, are not tools: the list would pass %d tools or %d MiB; choose fewer with operations",
				len(entries)-i, entry, maxTools, maxListBytes>>20)
			return operations, slices.Insert(warnings, 0, full)
		}
		operations = append(operations, operation)
	}
	return operations, warnings
}

// entries names every operation before any is chosen, so that a choice never changes a name.
func (d *document) entries() (entries []entry, warnings []string) {
	paths, names := field[object](d.root, "paths"), namer{}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		item, err := d.resolve(paths[path])
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s has no tools: %v", path, err))
		}
		for _, key := range slices.Sorted(maps.Keys(item)) {
			if found := (entry{method: strings.ToUpper(key), path: path, item: item}); slices.Contains(methods, found.method) {
				found.source = field[object](item, key)
				found.name = names.take(cmp.Or(usableName(found.id()), strings.ToLower(key)+path))
				entries = append(entries, found)
			}
		}
	}
	return entries, warnings
}

func choose(entries []entry, patterns []string) (chosen []entry, unmatched []string) {
	if len(patterns) == 0 {
		return entries, nil
	}
	wanted := map[string]bool{}
	for _, pattern := range patterns {
		compiled, matched := compilePattern(pattern), false
		for _, entry := range entries {
			if compiled.MatchString(entry.name) || compiled.MatchString(entry.id()) {
				wanted[entry.name], matched = true, true
			}
		}
		if !matched {
			unmatched = append(unmatched, pattern)
		}
	}
	return slices.DeleteFunc(entries, func(entry entry) bool { return !wanted[entry.name] }), unmatched
}
