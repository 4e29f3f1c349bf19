version: "2"
run:
  allow-serial-runners: true
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    errcheck:
      # These return their receiver, for chaining.
      exclude-functions:
        - (*github.com/rulith-dev/rulith/internal/fault.Error).Detail
        - (*github.com/rulith-dev/rulith/internal/fault.Error).Hint
    nolintlint: {require-explanation: true, require-specific: true}
  exclusions:
    # Unchecked Close and Print calls; a Close that can lose data is checked by hand.
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
