# The policy of the Python and TypeScript packages' tests.
allow_cwd: true
forbidden_dirs: ["**/.env"]
sql: {max_rows: 10}
output: {mask: [email], block: [card]}
input: {injection: deny}
approval: {timeout_seconds: 60, elicitation: true}
describe_rules: true
tools:
  echo: {}
  load: {args: {path: read}}
  query: {args: {sql: sql}}
  refund: {mode: ask, rate_limit: 1/hour}
  notify: {rate_limit: 1/hour}
  archive: {mode: ask, approvers: 2}
  deploy: {requires: {roles: [ops]}}
  wipe: {enabled: false}
