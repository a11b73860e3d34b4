apiVersion: v1
kind: Secret
metadata: {name: crm}
stringData: {key: first-key}
---
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata: {name: crm}
spec:
  remote:
    url: http://toolbox:8001/mcp
    headers: [{name: X-Api-Key, valueFrom: {secretKeyRef: {name: crm, key: key}}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: billing}
data:
  openapi.yaml: |
    openapi: 3.1.0
    info: {title: Billing, version: "1"}
    paths:
      /invoices/{id}:
        get:
          operationId: get_invoice
          parameters: [{name: id, in: path, required: true, schema: {type: string}}]
          responses: {"200": {description: The invoice.}}
---
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata: {name: billing}
spec:
  remote:
    url: http://toolbox:8001/v1
    openapi: {configMapKeyRef: {name: billing, key: openapi.yaml}}
