// Package crd embeds the generated CustomResourceDefinitions, so that manifests can be checked
// without a cluster by the rules that an API server would apply.
package crd

import "embed"

// Files holds one YAML file per kind.
//
//go:embed *.yaml
var Files embed.FS
