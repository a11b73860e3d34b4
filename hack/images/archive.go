package main

import (
	"archive/tar"
	"errors"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// writeArchive writes a tar of an OCI image layout, which unlike Docker's format can hold an index.
func writeArchive(file string, reference name.Tag, index v1.ImageIndex) error {
	dir, err := os.MkdirTemp("", "images-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	err = path.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"io.containerd.image.name":          reference.String(),
		"org.opencontainers.image.ref.name": reference.TagStr(),
	}))
	if err != nil {
		return err
	}
	archive, err := os.Create(file)
	if err != nil {
		return err
	}
	writer := tar.NewWriter(archive)
	return errors.Join(writer.AddFS(os.DirFS(dir)), writer.Close(), archive.Close())
}
