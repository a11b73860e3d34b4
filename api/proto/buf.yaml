version: v2
lint:
  use: [STANDARD]
  # Methods return the resource itself, or Empty, as Google's API guidelines ask.
  except: [RPC_RESPONSE_STANDARD_NAME, RPC_REQUEST_RESPONSE_UNIQUE]
