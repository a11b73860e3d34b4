// Command images packs static Linux programs into container images, without Docker.
//
//	go run ./hack/images [-push] [-registry PREFIX] [-tag TAG] [-arch ARCH] [-out DIR] PROGRAM...
//
// Each image is named PREFIX/<program>:TAG and holds nothing but its program. The same program
// always gives the same digest.
package main

import (
	"archive/tar"
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

var (
	registry = flag.String("registry", "localhost/toolquay", "what the images' names start with")
	tag      = flag.String("tag", "dev", "the images' tag")
	arch     = flag.String("arch", runtime.GOARCH, "the architecture that the programs were built for")
	out      = flag.String("out", "dist/images", "the folder for the tarballs")
	push     = flag.Bool("push", false, "push to the registry, with Docker's credentials, and write no tarballs")
)

func main() {
	flag.Parse()
	for _, program := range flag.Args() {
		if err := publish(program); err != nil {
			fmt.Fprintf(os.Stderr, "images: %s: %v\n", program, err)
			os.Exit(1)
		}
	}
}

func publish(program string) error {
	base := filepath.Base(program)
	reference, err := name.NewTag(*registry + "/" + base + ":" + *tag)
	if err != nil {
		return err
	}
	image, err := pack(program, *arch)
	if err != nil {
		return err
	}
	fmt.Println(reference)
	if *push {
		return remote.Write(reference, image, remote.WithAuthFromKeychain(authn.DefaultKeychain))
	}
	if err := os.MkdirAll(*out, 0o755); err != nil {
		return err
	}
	return tarball.WriteToFile(filepath.Join(*out, base+".tar"), reference, image)
}

func pack(program, arch string) (v1.Image, error) {
	layer, err := layerOf(program)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/" + filepath.Base(program)},
			Env:        []string{"PATH=/"},
			User:       "65532:65532",
			Labels:     map[string]string{"org.opencontainers.image.source": "https://github.com/toolquay/toolquay"},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func layerOf(program string) (v1.Layer, error) {
	content, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := writer.WriteHeader(&tar.Header{Name: filepath.Base(program), Mode: 0o555, Size: int64(len(content))}); err != nil {
		return nil, err
	}
	if _, err := writer.Write(content); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}
