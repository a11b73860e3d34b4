apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata: {name: everything}
spec:
  image: $NODE_IMAGE
  transport: stdio
  command: [node, /packages/node_modules/@modelcontextprotocol/server-everything/dist/index.js]
  volumes: [{name: packages, persistentVolumeClaim: {claimName: packages}}]
  volumeMounts: [{name: packages, mountPath: /packages}]
  podTemplate:
    spec:
      securityContext: {$patch: replace, runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      affinity: # the volume can be on one node only
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: toolbox}}}
