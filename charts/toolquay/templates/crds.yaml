{{/* These are templates because Helm never upgrades what is in crds/. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "generated/crd/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
