# A stdio server from npm, which each pod downloads when it starts.
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata:
  name: everything
spec:
  title: Everything
  description: The MCP project's test server.
  image: docker.io/library/node:24-slim
  transport: stdio
  command: [npx, -y, "@modelcontextprotocol/server-everything"]
  stdio: {maxProcesses: 8, idleTimeout: 5m}
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 1Gi}
