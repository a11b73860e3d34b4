# An MCP server that someone else runs. Its key stays in the cluster:
#   kubectl create secret generic crm --from-file=key
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata:
  name: crm
spec:
  title: CRM
  remote:
    url: https://crm.example.com/mcp
    headers:
      - name: X-Api-Key
        valueFrom:
          secretKeyRef: {name: crm, key: key}
  access:
    groups: [sales]
