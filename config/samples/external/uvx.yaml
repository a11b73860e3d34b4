# A stdio server from PyPI, which each pod downloads when it starts.
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata:
  name: time
spec:
  title: Time
  description: The time in any zone.
  image: ghcr.io/astral-sh/uv:python3.13-trixie-slim
  transport: stdio
  command: [uvx, mcp-server-time]
