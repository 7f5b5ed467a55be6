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
    # A package imports only from rows below its own, as in docs/architecture.md.
    # Each rule names a package, and all the others that may import it. Tests are free.
    depguard:
      rules:
        cli:
          files: ["**/internal/**", "!$test", "!**/internal/cli/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/cli, desc: "it is not below this package"}]
        demo:
          files: ["**/internal/**", "!$test", "!**/internal/{demo,cli}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/demo, desc: "it is not below this package"}]
        app:
          files: ["**/internal/**", "!$test", "!**/internal/{app,cli,demo,testkit}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/app, desc: "it is not below this package"}]
        front:
          files: ["**/internal/**", "!$test", "!**/internal/{front,cli,demo,app}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/front, desc: "it is not below this package"}]
        web:
          files: ["**/internal/**", "!$test", "!**/internal/{web,cli,demo,app}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/web$, desc: "it is not below this package"}, {pkg: github.com/hourgate/hourgate/internal/web/, desc: "it is not below this package"}]
        order:
          files: ["**/internal/**", "!$test", "!**/internal/{order,cli,demo,app,front,web}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/order, desc: "it is not below this package"}]
        eval:
          files: ["**/internal/**", "!$test", "!**/internal/{eval,cli,demo,app,front,web}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/eval, desc: "it is not below this package"}]
        load:
          files: ["**/internal/**", "!$test", "!**/internal/{load,cli,demo,app,front,web,order,eval}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/load, desc: "it is not below this package"}]
        caller:
          files: ["**/internal/**", "!$test", "!**/internal/{caller,cli,demo,app,front,web,order,eval,load}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/caller, desc: "it is not below this package"}]
        probe:
          files: ["**/internal/**", "!$test", "!**/internal/{probe,cli,demo,app,front,web,order,eval}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/probe, desc: "it is not below this package"}]
        alert:
          files: ["**/internal/**", "!$test", "!**/internal/{alert,cli,demo,app,front,web,order,eval}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/alert, desc: "it is not below this package"}]
        prewarm:
          files: ["**/internal/**", "!$test", "!**/internal/{prewarm,cli,demo,app,front,web,order,eval}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/prewarm, desc: "it is not below this package"}]
        jobs:
          files: ["**/internal/**", "!$test", "!**/internal/{jobs,cli,demo,app,front,web,order,eval}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/jobs, desc: "it is not below this package"}]
        engine:
          files: ["**/internal/**", "!$test", "!**/internal/{engine,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/engine, desc: "it is not below this package"}]
        budget:
          files: ["**/internal/**", "!$test", "!**/internal/{budget,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/budget, desc: "it is not below this package"}]
        plan:
          files: ["**/internal/**", "!$test", "!**/internal/{plan,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/plan, desc: "it is not below this package"}]
        admit:
          files: ["**/internal/**", "!$test", "!**/internal/{admit,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/admit, desc: "it is not below this package"}]
        route:
          files: ["**/internal/**", "!$test", "!**/internal/{route,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/route, desc: "it is not below this package"}]
        upstream:
          files: ["**/internal/**", "!$test", "!**/internal/{upstream,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/upstream, desc: "it is not below this package"}]
        webhook:
          files: ["**/internal/**", "!$test", "!**/internal/{webhook,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/webhook, desc: "it is not below this package"}]
        clock:
          files: ["**/internal/**", "!$test", "!**/internal/{clock,cli}/**"]
          deny:
            - {pkg: github.com/hourgate/hourgate/internal/clock$, desc: "it is not below this package"}
            - {pkg: github.com/hourgate/hourgate/internal/clock/fit, desc: "it is not below this package"}
        insight:
          files: ["**/internal/**", "!$test", "!**/internal/{insight,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,clock}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/insight, desc: "it is not below this package"}]
        profile:
          files: ["**/internal/**", "!$test", "!**/internal/{profile,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/profile, desc: "it is not below this package"}]
        store:
          files: ["**/internal/**", "!$test", "!**/internal/{store,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight,allowance}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/store, desc: "it is not below this package"}]
        ingest:
          files: ["**/internal/**", "!$test", "!**/internal/{ingest,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight,clock}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/ingest, desc: "it is not below this package"}]
        telemetry:
          files: ["**/internal/**", "!$test", "!**/internal/{telemetry,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/telemetry, desc: "it is not below this package"}]
        translate:
          files: ["**/internal/**", "!$test", "!**/internal/{translate,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/translate, desc: "it is not below this package"}]
        allowance:
          files: ["**/internal/**", "!$test", "!**/internal/{allowance,cli,demo,app,front,web,engine,insight}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/allowance, desc: "it is not below this package"}]
        promptcache:
          files: ["**/internal/**", "!$test", "!**/internal/{promptcache,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/promptcache, desc: "it is not below this package"}]
        ledger:
          files: ["**/internal/**", "!$test", "!**/internal/{ledger,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/ledger, desc: "it is not below this package"}]
        sim:
          files: ["**/internal/**", "!$test", "!**/internal/{sim,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/sim, desc: "it is not below this package"}]
        config:
          files: ["**/internal/**", "!$test", "!**/internal/{config,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight,profile,store,ingest,telemetry,translate,promptcache,ledger,sim,clock,allowance,testkit}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/config, desc: "it is not below this package"}]
        wire:
          files: ["**/internal/**", "!$test", "!**/internal/{wire,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight,profile,store,ingest,telemetry,translate,promptcache,testkit,allowance}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/wire, desc: "sim shares no parser with it, and the rest are not above it"}]
        rollup:
          files: ["**/internal/**", "!$test", "!**/internal/{rollup,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight,profile,store,ingest,telemetry,translate,promptcache,ledger,sim}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/rollup, desc: "it is not below this package"}]
        catalog:
          files: ["**/internal/**", "!$test", "!**/internal/{catalog,cli,demo,app,front,web,order,eval,probe,alert,prewarm,jobs,load,caller,engine,admit,budget,plan,route,upstream,webhook,insight,profile,store,ingest,telemetry,translate,promptcache,ledger,sim,config,wire,rollup}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal/catalog, desc: "it is not below this package"}]
        public:
          files: ["**/causal/**", "!$test", "!**/internal/**", "!**/{bench,cmd,e2e}/**"]
          deny: [{pkg: github.com/hourgate/hourgate/internal, desc: "the public package stands alone"}]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
