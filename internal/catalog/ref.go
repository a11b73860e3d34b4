package catalog

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Ref names a server.
type Ref struct {
	Namespace, Name string
}

// ParseRef reads "namespace/name", or a bare name in the namespace default.
func ParseRef(text string) (Ref, error) {
	namespace, name, qualified := strings.Cut(text, "/")
	if !qualified {
		namespace, name = "default", text
	}
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		return Ref{}, fmt.Errorf("%q is not a server's name: write namespace/name, or a bare name, in lower case", text)
	}
	return Ref{Namespace: namespace, Name: name}, nil
}

// String is the form that sessions, audit records and logs hold, and that ParseRef reads.
func (r Ref) String() string { return r.Namespace + "/" + r.Name }

// Path is the public path below which the server's endpoints lie.
func (r Ref) Path() string { return "/servers/" + r.Namespace + "/" + r.Name }
