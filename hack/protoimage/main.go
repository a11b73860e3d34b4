// Protoimage compiles api/proto into the image that buf lints and generates from, and writes it to
// stdout. Imports come from the descriptors linked in here, so they are at the versions in go.mod,
// and no schema registry is needed.
package main

import (
	"context"
	"io/fs"
	"log"
	"os"

	_ "buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"github.com/bufbuild/protocompile"
	_ "google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

const root = "api/proto"

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	names, err := fs.Glob(os.DirFS(root), "toolquay/*/*.proto")
	if err != nil {
		return err
	}
	compiler := protocompile.Compiler{
		SourceInfoMode: protocompile.SourceInfoStandard,
		Resolver: protocompile.WithStandardImports(protocompile.CompositeResolver{
			&protocompile.SourceResolver{ImportPaths: []string{root}},
			protocompile.ResolverFunc(findLinked),
		}),
	}
	files, err := compiler.Compile(context.Background(), names...)
	if err != nil {
		return err
	}
	image, added := new(descriptorpb.FileDescriptorSet), map[string]bool{}
	for _, file := range files {
		add(image, added, file)
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(image)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(encoded)
	return err
}

func findLinked(path string) (protocompile.SearchResult, error) {
	file, err := protoregistry.GlobalFiles.FindFileByPath(path)
	return protocompile.SearchResult{Desc: file}, err
}

// add appends a file to the image, after the files that it imports.
func add(image *descriptorpb.FileDescriptorSet, added map[string]bool, file protoreflect.FileDescriptor) {
	if added[file.Path()] {
		return
	}
	added[file.Path()] = true
	for i := range file.Imports().Len() {
		add(image, added, file.Imports().Get(i).FileDescriptor)
	}
	image.File = append(image.File, protodesc.ToFileDescriptorProto(file))
}
