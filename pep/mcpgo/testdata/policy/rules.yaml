allowed_dirs: [./workspace]
forbidden_dirs: ["**/.env"]
tools:
  write_file: {}
  pay: {}
  deploy: {mode: ask}
  disabled: {enabled: false}
