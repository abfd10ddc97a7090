allowed_dirs: [./workspace]
forbidden_dirs: ["**/.env"]
output: {mask: [email, secret], block: [card]}
tools:
  write_file: {}
  pay: {}
  lookup: {}
  strict: {output: {block: [email]}}
  deploy: {mode: ask}
  disabled: {enabled: false}
