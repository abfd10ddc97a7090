allowed_dirs: [./workspace]
forbidden_dirs: ["**/.env"]
output: {mask: [email, secret], block: [card]}
tools:
  barred: {mode: deny}
  write_file: {}
  pay: {}
  lookup: {}
  strict: {output: {block: [email]}}
  deploy: {mode: ask}
  disabled: {enabled: false}
