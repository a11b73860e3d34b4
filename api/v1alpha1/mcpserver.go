package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// MCPServer is an MCP server: what runs, and who may use it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type MCPServer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MCPServerSpec `json:"spec"`
	// +optional
	Status MCPServerStatus `json:"status,omitzero"`
}

// MCPServerList is a list of MCPServers.
//
// +kubebuilder:object:root=true
type MCPServerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MCPServer `json:"items"`
}

// MCPServerSpec is what a platform team declares. The operator never writes it.
type MCPServerSpec struct {
	// Title is the name that people see. It defaults to the resource's name.
	Title string `json:"title,omitempty"`
	// Description tells people what the server is for.
	Description string `json:"description,omitempty"`

	Workload `json:",inline"`

	// Port is where the process listens. It also gets it as $PORT. The default is 8080.
	Port int32 `json:"port,omitempty"`
	// Path is where the process serves MCP. The default is /mcp.
	Path string `json:"path,omitempty"`
	// Replicas is the number of pods; 0 turns the server off.
	// +kubebuilder:default=1
	Replicas *int32 `json:"replicas,omitempty"`

	// Access says who may use the server, and which parts of it.
	// +optional
	Access Access `json:"access,omitzero"`
}

// Workload describes the server's container in the words of a Pod.
type Workload struct {
	// Image is the container image. `toolquay up` runs Command instead.
	Image string `json:"image,omitempty"`
	// Command replaces the image's entry point.
	Command []string `json:"command,omitempty"`
	// Args are the arguments of the command.
	Args []string `json:"args,omitempty"`
	// Env sets environment variables.
	Env []corev1.EnvVar `json:"env,omitempty"`
	// EnvFrom sets environment variables from whole Secrets and ConfigMaps.
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`
	// Resources are the container's requests and limits.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
	// Volumes are added to the pod.
	Volumes []corev1.Volume `json:"volumes,omitempty"`
	// VolumeMounts are added to the server's container.
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty"`
	// ImagePullSecrets name the Secrets that hold registry credentials.
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	// ServiceAccountName is the pod's service account.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// PodTemplate is a strategic merge patch for the pod template. It cannot change the selector.
	// +kubebuilder:pruning:PreserveUnknownFields
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`
}
