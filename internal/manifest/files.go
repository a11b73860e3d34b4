package manifest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// Polling, unlike a watch, sees editors that rename, links that move and folders that return.
	pollInterval = 250 * time.Millisecond
	maxFiles     = 2000
)

var extensions = []string{".yaml", ".yml", ".json"}

// Files are the manifests at some paths: files, or folders without their subfolders.
type Files struct {
	paths []string
	log   *slog.Logger

	set      Set
	lastGood map[string]Set
	// read is the files as they were last read, and seen as the last poll found them.
	read, seen listing
}

// listing holds, by path, what tells one version of a file from the next.
type listing map[string]version

type version struct {
	named          bool
	size, modified int64
}

// Open reads the manifests. Here, unlike later, anything wrong with them is an error.
func Open(paths []string, log *slog.Logger) (*Files, error) {
	f := &Files{log: log, lastGood: map[string]Set{}}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(absolute); err != nil {
			return nil, fileError(absolute, errors.Unwrap(err))
		}
		f.paths = append(f.paths, absolute)
	}
	found, err := f.list()
	if err != nil {
		return nil, err
	}
	if errs := f.reload(found); len(errs) > 0 {
		return nil, errs[0]
	}
	return f, nil
}

// Set returns the objects that Open read. It must not be called during Follow.
func (f *Files) Set() Set { return f.set }

// Follow passes the objects to apply after each edit, until ctx ends. A file that turns bad is
// reported, and its last good version stays in force.
func (f *Files) Follow(ctx context.Context, apply func(Set)) {
	for tick := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if f.poll() {
				apply(f.set)
			}
		}
	}
}

// poll reads an edit only once it has held still for one interval, as editors save in steps.
func (f *Files) poll() (reloaded bool) {
	found, err := f.list()
	before := f.seen
	f.seen = found
	if err != nil {
		if before != nil {
			f.log.Error("cannot list the manifests; the last good ones stay in force", "error", err)
		}
		return false
	}
	if !maps.Equal(found, before) || maps.Equal(found, f.read) {
		return false
	}
	for _, err := range f.reload(found) {
		f.log.Error("a manifest is refused; its last good version stays in force", "error", err)
	}
	return true
}

func (f *Files) reload(found listing) (errs []error) {
	maps.DeleteFunc(f.lastGood, func(path string, _ Set) bool { return found[path] == version{} })
	var all Set
	for _, path := range slices.Sorted(maps.Keys(found)) {
		if found[path] != f.read[path] {
			known := found[path].named || len(f.lastGood[path]) > 0
			if objects, err := readFile(path, known, f.log); err != nil {
				errs = append(errs, err)
			} else {
				f.lastGood[path] = objects
			}
		}
		all = append(all, f.lastGood[path]...)
	}
	f.read, f.seen = found, found
	if err := all.checkUnique(); err != nil {
		return append(errs, err)
	}
	f.set = all
	return errs
}

func (f *Files) list() (listing, error) {
	found := listing{}
	for _, path := range f.paths {
		if found.add(path, true) {
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Name()
			if !strings.HasPrefix(name, ".") && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
				found.add(filepath.Join(path, name), false)
			}
		}
	}
	if len(found) > maxFiles {
		return nil, fmt.Errorf("there are %d manifest files, and the limit is %d", len(found), maxFiles)
	}
	return found, nil
}

// add notes path, if it is a file.
func (l listing) add(path string, named bool) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	l[path] = version{named: named || l[path].named, size: info.Size(), modified: info.ModTime().UnixNano()}
	return true
}
