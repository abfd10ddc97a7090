allowed_dirs: [./work]
forbidden_dirs: ["**/.env"]
sql: {max_rows: 10}
approval: {timeout_seconds: 600, hold_seconds: 1}
tools:
  shop/load: {args: {path: read}}
  query: {args: {sql: sql}}
  refund: {requires: {roles: [dev]}}
  deploy: {requires: {roles: [ops]}}
  notify: {rate_limit: 1/hour}
  archive: {mode: ask}
  wipe: {enabled: false}
