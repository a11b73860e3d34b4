apiVersion: toolquay.io/v1alpha1
kind: MCPServer
metadata:
  name: weather
spec:
  title: Weather
  description: Current weather, forecasts and alerts.
  image: localhost/toolquay/weather:dev
  replicas: 2
  env:
    - {name: WEATHER_SOURCE, value: sample} # open-meteo gives live weather
  resources:
    requests: {cpu: 10m, memory: 32Mi}
  access:
    tenants: ["*"]
    listed: true
    scopes:
      - name: read:weather
        description: See the weather
        tools: ["*"]
        resources: ["weather://*"]
