version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    misspell:
      ignore-rules: [misspelt]
    thelper:
      test: {begin: false} # the body of a test that runs on both engines is no helper
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/interlock/interlock]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
