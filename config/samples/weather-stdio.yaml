# A program that speaks over stdin and stdout, in an unmodified image. It has no pod while idle.
apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata:
  name: weather-stdio
spec:
  title: Weather over stdio
  image: localhost/toolquay/weather:dev
  transport: stdio
  command: [/weather, --stdio]
  env:
    - {name: WEATHER_SOURCE, value: sample}
  sleepAfter: 10m
