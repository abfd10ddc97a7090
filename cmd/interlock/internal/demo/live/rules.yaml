# For the agents of a shop: its code, its data and its customers.
allowed_dirs: [../workspace]
forbidden_dirs: ["**/.env", "**/*.pem"]
overwrite: allow
allowed_hosts: [api.example.com, "*.docs.example.com"]
allowed_commands: [go test, go vet, git status]
sql: {dialect: mysql, read_only: true, max_rows: 500}

input: {injection: deny}
output: {mask: [email, secret], block: [card]}
approval: {timeout_seconds: 300, hold_seconds: 300}

tools:
  read_file: {}
  write_file: {}
  edit_file: {mode: ask}
  delete_file: {enabled: false, mode: ask}
  run_command: {args: {command: shell}}
  http_get: {}
  query: {args: {sql: sql}}
  refund: {safety: high, mode: auto}
  send_email: {mode: auto, rate_limit: 6/min}
