version: "2"

run:
  timeout: 15m
  allow-parallel-runners: true

linters:
  default: standard
  disable:
    - govet # make lint runs go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        small-binary:
          files: ["**/agent/**", "**/cmd/nodeward/**", "!$test"]
          deny:
            - pkg: text/template
              desc: it keeps the linker from dropping unused methods
            - pkg: html/template
              desc: it keeps the linker from dropping unused methods
            - pkg: k8s.io/client-go/kubernetes
              desc: the clientset doubles the size of the node's binary
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
