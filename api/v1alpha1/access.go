package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Access says who may use a server.
type Access struct {
	// Tenants may use the server: "*" is all of them, and an empty list none. With neither this
	// nor a selector, the tenant `default` may.
	// +optional
	Tenants []string `json:"tenants,omitzero"`
	// TenantSelector adds the tenants whose labels match.
	TenantSelector *metav1.LabelSelector `json:"tenantSelector,omitempty"`
	// Groups, if given, are the only groups whose members may use the server.
	Groups []string `json:"groups,omitempty"`
	// Listed shows the server to anonymous readers of the registry.
	Listed bool `json:"listed,omitempty"`
	// Scopes divide the server into parts that are granted separately. What none of them covers is
	// neither listed nor reachable. With none given, one scope, `mcp`, covers everything.
	Scopes []Scope `json:"scopes,omitempty"`
}

// Scope is a part of a server that a user can grant to a client. In its patterns `*` matches any
// run of characters.
type Scope struct {
	// Name is the OAuth scope, such as read:orders.
	Name string `json:"name"`
	// Description is shown on the consent page.
	Description string `json:"description,omitempty"`
	// Tools are patterns for tool names.
	Tools []string `json:"tools,omitempty"`
	// Resources are patterns for resource URIs and URI templates.
	Resources []string `json:"resources,omitempty"`
	// Prompts are patterns for prompt names.
	Prompts []string `json:"prompts,omitempty"`
	// Groups, if given, are the only groups whose members may be granted the scope.
	Groups []string `json:"groups,omitempty"`
}
