version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  ignore_only:
    # DecideStream carries the same two messages as Decide.
    RPC_REQUEST_RESPONSE_UNIQUE: [proto/interlock/v1/decision.proto]
    RPC_REQUEST_STANDARD_NAME: [proto/interlock/v1/decision.proto]
    RPC_RESPONSE_STANDARD_NAME: [proto/interlock/v1/decision.proto]
breaking:
  use:
    - FILE
