package main

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	fakeregistry "github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAPushedImageEqualsTheTarball(t *testing.T) {
	server := httptest.NewServer(fakeregistry.New(fakeregistry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	*out, *registry = t.TempDir(), server.Listener.Addr().String()+"/team"
	t.Setenv("HOME", *out) // away from the developer's Docker credentials
	program := filepath.Join(*out, "notes")
	if err := os.WriteFile(program, []byte("a program"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, *push = range []bool{false, true} {
		if err := publish(program); err != nil {
			t.Fatal(err)
		}
	}

	reference := must(name.NewTag(*registry + "/notes:dev"))
	written, pushed := must(tarball.ImageFromPath(program+".tar", &reference)), must(remote.Image(reference))
	if must(written.ConfigName()) != must(pushed.ConfigName()) {
		t.Error("one program gave two images")
	}
	if config := must(pushed.ConfigFile()).Config; !slices.Equal(config.Entrypoint, []string{"/notes"}) || config.User != "65532:65532" {
		t.Errorf("config = %+v", config)
	}
}
