# A server that speaks only the older HTTP+SSE transport. Clients may still use any transport.
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata:
  name: weather-sse
spec:
  title: Weather over SSE
  image: localhost/toolquay/weather:dev
  transport: sse
  env:
    - {name: WEATHER_SOURCE, value: sample}
  sleepAfter: 10m
