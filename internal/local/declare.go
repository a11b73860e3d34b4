package local

import (
	"errors"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/bridgespec"
	"github.com/toolquay/toolquay/internal/catalog"
	"github.com/toolquay/toolquay/internal/manifest"
)

// declaration is a server as its manifest has it.
type declaration struct {
	resource *v1alpha1.MCPServer
	template *template
	// stalled says why there is no template.
	stalled error
}

// template is all that a replica runs from, with every reference looked up. Like a pod template, it
// has replicas replaced when it changes.
type template struct {
	builtIn Program
	// Spec has only the fields that say what runs.
	Spec     v1alpha1.MCPServerSpec
	Dir      string
	Env      []variable
	Document []byte
}

func (t *template) equal(other *template) bool {
	return t != nil && other != nil && (t.builtIn == nil) == (other.builtIn == nil) && t.Dir == other.Dir &&
		slices.Equal(t.Env, other.Env) && slices.Equal(t.Document, other.Document) && equality.Semantic.DeepEqual(t.Spec, other.Spec)
}

func declare(manifests manifest.Set, builtIn []BuiltIn) map[catalog.Ref]declaration {
	declared := map[catalog.Ref]declaration{}
	for _, server := range builtIn {
		declared[refOf(server.Resource)] = declaration{resource: server.Resource, template: &template{builtIn: server.Program}}
	}
	data := dataByKind{secretKind: manifests.Data(secretKind), configMapKind: manifests.Data(configMapKind)}
	for _, object := range manifests {
		if resource, ok := object.Value.(*v1alpha1.MCPServer); ok {
			template, err := newTemplate(resource, filepath.Dir(object.File), references{data: data, owner: resource})
			declared[refOf(resource)] = declaration{resource: resource, template: template, stalled: err}
		}
	}
	return declared
}

func refOf(resource *v1alpha1.MCPServer) catalog.Ref {
	return catalog.Ref{Namespace: resource.Namespace, Name: resource.Name}
}

func newTemplate(resource *v1alpha1.MCPServer, dir string, refs references) (_ *template, err error) {
	spec := &resource.Spec
	if spec.Remote == nil && len(spec.Command) == 0 {
		return nil, errors.New("toolquay up runs commands, not images: give spec.command")
	}
	t := &template{Dir: dir, Spec: v1alpha1.MCPServerSpec{
		Workload: v1alpha1.Workload{Command: spec.Command, Args: spec.Args}, Bridging: spec.Bridging, Path: spec.Path,
	}}
	var bridge bridgespec.Plan
	if spec.Remote != nil {
		bridge = bridgespec.For(spec, 0)
	}
	if t.Env, err = refs.environment(spec.EnvFrom, slices.Concat(spec.Env, bridge.Env)); err != nil {
		return nil, err
	}
	if from := bridge.Document; from != nil {
		document, _, err := refs.entry(configMapKind, from.Name, from.Key, nil)
		if err != nil {
			return nil, err
		}
		t.Document = []byte(document)
	}
	return t, nil
}

// clusterOnly names the fields that a process would miss. Others, such as resources, only fence it in.
func clusterOnly(spec *v1alpha1.MCPServerSpec) (fields []string) {
	if len(spec.VolumeMounts) > 0 {
		fields = append(fields, "spec.volumeMounts")
	}
	if spec.PodTemplate != nil {
		fields = append(fields, "spec.podTemplate")
	}
	if spec.ServiceAccountName != "" {
		fields = append(fields, "spec.serviceAccountName")
	}
	return fields
}
