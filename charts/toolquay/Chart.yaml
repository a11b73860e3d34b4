apiVersion: v2
name: toolquay
description: Runs MCP servers with sign-in, tenants, limits, audit and traces
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
home: https://github.com/toolquay/toolquay
keywords: [mcp, gateway, operator, oauth]
