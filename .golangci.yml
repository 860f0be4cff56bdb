version: "2"

run:
  timeout: 30m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gosec:
      excludes:
        # Opening the files, programs and addresses that the operator names is the product's job.
        - G204
        - G304
        - G702
        - G703
        - G704
        # These two are about web pages and logs; terminal output goes through text.Printable.
        - G705
        - G706
    nolintlint:
      allow-unused: true
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Tests use seeded random numbers, made-up credentials and ordinary file modes.
      - path: (_test\.go|^e2e/|^lab/|^fixtures/)
        linters: [gosec]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
