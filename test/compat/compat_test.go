package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const root = "../.."

// surfaces read what is so today.
var surfaces = map[string]func(*testing.T) facts{
	"chart": chartFacts, "crds": crdFacts, "flags": flagFacts, "go": goFacts, "protobuf": protobufFacts, "routes": routeFacts,
}

func TestNoPromiseIsBroken(t *testing.T) {
	for name, read := range surfaces {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			now, baselines := read(t), must(filepath.Glob(filepath.Join("testdata", "*", name+".txt")))
			if len(baselines) == 0 {
				t.Fatal("no release has been recorded")
			}
			for _, baseline := range baselines {
				if found := breaks(parse(string(must(os.ReadFile(baseline)))), now); found != nil {
					t.Errorf("since %s (see docs/upgrading.md):\n%s", baseline, strings.Join(found, "\n"))
				}
			}
		})
	}
}

// edit replaces some text in the source of a surface.
type edit struct {
	from, to string
	breaking bool
}

// tryEdits shows that a reader and the comparison together tell additions from breaks.
func tryEdits(t *testing.T, source string, read func(source string) facts, edits map[string]edit) {
	t.Helper()
	promised := parse(read(source).String())
	for name, edit := range edits {
		if !strings.Contains(source, edit.from) {
			t.Fatalf("%s: the source has no %q", name, edit.from)
		}
		if found := breaks(promised, read(strings.Replace(source, edit.from, edit.to, 1))); (found != nil) != edit.breaking {
			t.Errorf("%s: found %q, want breaking = %t", name, found, edit.breaking)
		}
	}
}
