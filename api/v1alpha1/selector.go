package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TenantSelector picks tenants by their labels. It is a Kubernetes label selector of bounded size,
// without which the API server would not take on checking one for each limit.
// +structType=atomic
type TenantSelector struct {
	// MatchLabels are labels that a tenant must have.
	// +kubebuilder:validation:MaxProperties=64
	MatchLabels map[string]string `json:"matchLabels,omitempty"`
	// MatchExpressions are requirements that a tenant's labels must meet.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(e, e.operator in (has(e.values) && size(e.values) > 0 ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist']))",message="the operator must be In or NotIn with values, or Exists or DoesNotExist without"
	MatchExpressions []metav1.LabelSelectorRequirement `json:"matchExpressions,omitempty"`
}
