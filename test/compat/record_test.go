//go:build record

package compat

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
)

var release = flag.String("release", "", "the version to record")

func TestRecord(t *testing.T) {
	if *release == "" {
		t.Fatal("name the version with -release")
	}
	folder := filepath.Join("testdata", *release)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, read := range surfaces {
		if err := os.WriteFile(filepath.Join(folder, name+".txt"), []byte(read(t).String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
