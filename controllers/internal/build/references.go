package build

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The kinds that a pod takes values from.
const (
	Secret    = "Secret"
	ConfigMap = "ConfigMap"
)

// Reference is a pod's use of a Secret or ConfigMap in its namespace.
type Reference struct {
	Kind, Name string
	// Keys are the keys that it uses. None means all.
	Keys     []string
	Optional bool
}

// References lists where a pod's variables and files come from.
func References(pod *corev1.PodSpec) []Reference {
	var found references
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		found.inContainer(&container)
	}
	for _, volume := range pod.Volumes {
		found.inVolume(&volume)
	}
	return found
}

type references []Reference

func (r *references) add(kind, name string, optional *bool, keys ...string) {
	*r = append(*r, Reference{Kind: kind, Name: name, Keys: keys, Optional: optional != nil && *optional})
}

func (r *references) inContainer(container *corev1.Container) {
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			continue
		}
		if from := variable.ValueFrom.SecretKeyRef; from != nil {
			r.add(Secret, from.Name, from.Optional, from.Key)
		}
		if from := variable.ValueFrom.ConfigMapKeyRef; from != nil {
			r.add(ConfigMap, from.Name, from.Optional, from.Key)
		}
	}
	for _, source := range container.EnvFrom {
		if from := source.SecretRef; from != nil {
			r.add(Secret, from.Name, from.Optional)
		}
		if from := source.ConfigMapRef; from != nil {
			r.add(ConfigMap, from.Name, from.Optional)
		}
	}
}

func (r *references) inVolume(volume *corev1.Volume) {
	if from := volume.Secret; from != nil {
		r.add(Secret, from.SecretName, from.Optional, keysOf(from.Items)...)
	}
	if from := volume.ConfigMap; from != nil {
		r.add(ConfigMap, from.Name, from.Optional, keysOf(from.Items)...)
	}
	if volume.Projected == nil {
		return
	}
	for _, source := range volume.Projected.Sources {
		if from := source.Secret; from != nil {
			r.add(Secret, from.Name, from.Optional, keysOf(from.Items)...)
		}
		if from := source.ConfigMap; from != nil {
			r.add(ConfigMap, from.Name, from.Optional, keysOf(from.Items)...)
		}
	}
}

func keysOf(items []corev1.KeyToPath) []string {
	var keys []string
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}
