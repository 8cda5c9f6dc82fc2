version: "2"

linters:
  default: standard
  enable:
    - lll
    - misspell # With no locale, it accepts British spelling.
    - revive
    - unconvert
  settings:
    lll:
      line-length: 120
    revive:
      enable-default-rules: true
      rules:
        # Errors are whole sentences, shown to users as they are.
        - name: error-strings
          disabled: true
    staticcheck:
      # The defaults, less ST1005 (the same rule about error strings).
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022]
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The end-to-end tests' helpers are exported only to the folders below them.
      - path: internal/e2e/[^/]+\.go
        linters: [revive]
        text: "^exported:"

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
