// Package v1alpha1 holds the custom resources of the toolquay.io API group.
//
// +kubebuilder:object:generate=true
// +groupName=toolquay.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this package's API group and version.
var GroupVersion = schema.GroupVersion{Group: "toolquay.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &MCPServer{}, &MCPServerList{}, &MCPBundle{}, &MCPBundleList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
