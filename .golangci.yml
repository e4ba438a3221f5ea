version: "2"
run:
  timeout: 20m
linters:
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, noctx, revive, unconvert, unparam]
  settings:
    misspell:
      # The prose is British, and the identifiers follow their libraries.
      mode: restricted
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
