// Command images packs static Linux programs into container images, without Docker.
//
//	go run ./hack/images [-push] [-registry PREFIX] [-tag TAG] [-arch ARCH,...] [-in DIR] [-out DIR] PROGRAM...
//
// It reads DIR/linux-ARCH/PROGRAM. Each image is named PREFIX/PROGRAM:TAG and holds nothing but its
// program. The same program always gives the same digest. One architecture gives a tarball like that
// of `docker save`, and several give an OCI archive.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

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
	arches   = flag.String("arch", runtime.GOARCH, "the architectures, with commas between")
	in       = flag.String("in", "dist", "the folder that holds linux-ARCH/PROGRAM")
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
	reference, err := name.NewTag(*registry + "/" + program + ":" + *tag)
	if err != nil {
		return err
	}
	var (
		image v1.Image
		index v1.ImageIndex = empty.Index
	)
	for arch := range strings.SplitSeq(*arches, ",") {
		if image, err = pack(filepath.Join(*in, "linux-"+arch, program), arch); err != nil {
			return err
		}
		platform := &v1.Platform{OS: "linux", Architecture: arch}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	fmt.Println(reference)
	if *push {
		return remote.WriteIndex(reference, index, remote.WithAuthFromKeychain(authn.DefaultKeychain))
	}
	if err := os.MkdirAll(*out, 0o755); err != nil {
		return err
	}
	file := filepath.Join(*out, program+".tar")
	if strings.Contains(*arches, ",") {
		return writeArchive(file, reference, index)
	}
	return tarball.WriteToFile(file, reference, image)
}
