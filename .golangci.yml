version: "2"
run:
  build-tags: [bench]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    # The layers are in docs/architecture.md, and internal/layers holds the imports to them.
    depguard:
      rules:
        sim:
          files: ["**/internal/sim/**", "!$test"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/wire, desc: "sim shares no parser with it"}]
        public:
          files: ["**/causal/**", "!$test", "!**/internal/**", "!**/{bench,cmd,e2e}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal, desc: "the public package stands alone"}]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
