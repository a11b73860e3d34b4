{{- if .Values.serviceMonitor.enabled }}
{{- $id := list . "metrics" }}
apiVersion: v1
kind: Service
metadata: {{- include "toolquay.metadata" $id | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- omit (include "toolquay.selector" $id | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "toolquay.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "toolquay.labels" $id | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "toolquay.selector" $id | nindent 6 }}
  endpoints:
    - port: metrics
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], targetLabel: component}
{{- end }}
