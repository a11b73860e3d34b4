package catalog

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/toolquay/toolquay/api/v1alpha1"
	"github.com/toolquay/toolquay/internal/access"
)

// Server is one entry of a snapshot. It is shared, and never changed.
type Server struct {
	Ref     Ref
	Created time.Time
	Spec    v1alpha1.MCPServerSpec
	Status  v1alpha1.MCPServerStatus
	Policy  *access.Policy
	Pods    []Pod
}

// Pod is one running copy of a server. It speaks Streamable HTTP.
type Pod struct {
	// UID changes whenever the copy is replaced.
	UID string
	// Addr is its host:port, and Path where it serves MCP.
	Addr, Path string
	// Ready pods take new work. Others, such as draining ones, keep only their MCP sessions.
	Ready bool
}

// NewServer compiles a resource, which must not change afterwards, into an entry.
func NewServer(resource *v1alpha1.MCPServer, pods []Pod) *Server {
	return &Server{
		Ref:     Ref{Namespace: resource.Namespace, Name: resource.Name},
		Created: resource.CreationTimestamp.Time,
		Spec:    resource.Spec,
		Status:  resource.Status,
		Policy:  access.Compile(resource.Spec.Access),
		Pods:    pods,
	}
}

// Title is the name that people see.
func (s *Server) Title() string { return cmp.Or(s.Spec.Title, s.Ref.Name) }

// Ready reports whether the server's Ready condition is true.
func (s *Server) Ready() bool {
	return meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionReady)
}

// Tools returns those tools of the last handshake that who may use with grant.
func (s *Server) Tools(who access.Principal, grant access.Grant) []v1alpha1.Tool {
	var tools []v1alpha1.Tool
	for _, tool := range s.Status.Tools {
		if s.Policy.Allows(who, grant, access.Item{Kind: access.Tool, Name: tool.Name}) {
			tools = append(tools, tool)
		}
	}
	return tools
}
