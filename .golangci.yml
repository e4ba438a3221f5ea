version: "2"
run:
  timeout: 20m
linters:
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, noctx, revive, unconvert, unparam]
  settings:
    misspell:
      # The prose is British, and the identifiers follow their libraries.
      mode: restricted
  exclusions:
    rules:
      # The plane still serves, and converts, Cluster API's earlier versions.
      - {path: internal/plane/core.go, text: SA1019}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
