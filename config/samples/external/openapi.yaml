# A REST API whose chosen operations become tools. It needs the API's description and a token:
#   kubectl create configmap billing --from-file=openapi.yaml
#   kubectl create secret generic billing --from-file=token
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata:
  name: billing
spec:
  title: Billing
  env:
    - name: TOKEN
      valueFrom:
        secretKeyRef: {name: billing, key: token}
  remote:
    url: https://billing.example.com/v1
    headers:
      - {name: Authorization, value: Bearer $(TOKEN)}
    openapi:
      configMapKeyRef: {name: billing, key: openapi.yaml}
      operations: ["list*", "get*"]
