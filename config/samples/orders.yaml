apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata:
  name: orders
spec:
  title: Orders
  description: Look up orders and open refund tickets.
  image: localhost/toolquay/orders:dev
  env:
    # Until this Secret exists, the server keeps its sample orders in memory.
    - name: DATABASE_URL
      valueFrom:
        secretKeyRef: {name: orders-database, key: url, optional: true}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
  access:
    tenants: ["*"]
    scopes:
      - name: read:orders
        description: See your orders
        tools: [query_order]
        resources: ["config://*"]
        prompts: ["*"]
      - name: write:refunds
        description: Open refunds
        tools: [calc_refund]
