openapiOptions:
  file:
    # The merged document takes its heading from the first file.
    - file: toolquay/v1/account.proto
      option:
        info: {title: toolquay, version: v1, description: The admin and registry APIs of toolquay.}
        securityDefinitions:
          security:
            bearer: {type: TYPE_API_KEY, in: IN_HEADER, name: Authorization, description: '"Bearer", a space and a token.'}
        security:
          - securityRequirement: {bearer: {}}
