version: "2"
linters:
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - godot
    - misspell
    - nilerr
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
  exclusions:
    presets: [std-error-handling]
  settings:
    # Which of situ's own packages each folder may import. Tests may also use internal/testenv.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["${base-path}/events/*.go", "${base-path}/internal/yamlfile/**", "!$test"]
          deny: [{pkg: situ/, desc: imports nothing of situ}]
        config:
          list-mode: lax
          files: ["${base-path}/config/**", "!$test"]
          allow: [situ/internal/yamlfile]
          deny: [{pkg: situ/, desc: config imports only yamlfile}]
        decode:
          list-mode: lax
          files: ["${base-path}/decode/**", "!$test"]
          allow: [situ/decode]
          deny: [{pkg: situ/, desc: decode knows no models}]
        nn:
          list-mode: lax
          files: ["${base-path}/internal/nn/**", "!$test"]
          allow: [situ/internal/nn]
          deny: [{pkg: situ/, desc: nn knows no video}]
        features:
          list-mode: lax
          files: ["${base-path}/features/**", "!$test", "!**/features/internal/reference/**", "!**/transformertest/**"]
          allow: [situ/features, situ/decode, situ/internal/nn]
          deny: [{pkg: situ/, desc: features imports decode and nn}]
        reasoning:
          list-mode: lax
          files: ["${base-path}/events/*/**", "!$test"]
          allow: [situ/events, situ/features, situ/internal/nn, situ/internal/yamlfile]
          deny: [{pkg: situ/, desc: "imports events, features, nn and yamlfile"}]
        sinks:
          list-mode: lax
          files: ["${base-path}/sinks/**", "!$test"]
          allow: [situ/sinks, situ/events$, situ/config]
          deny: [{pkg: situ/, desc: sinks imports events and config}]
        tools:
          list-mode: lax
          files: ["${base-path}/internal/train/**", "${base-path}/internal/search/**"]
          deny: [{pkg: situ/daemon, desc: training and search work without the daemon}]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [situ]
