# goreleaser release --snapshot --clean   writes the archives, the debs and their checksums to dist/.
version: 2
project_name: hourgate

builds:
  - main: ./cmd/hourgate
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w
      - -X github.com/hourgate/hourgate/internal/cli.version=v{{ .Version }}
      # In a checkout with no remote, GoReleaser knows no commit. Go's own stamp is then used.
      - -X github.com/hourgate/hourgate/internal/cli.commit={{ trimprefix .FullCommit "none" }}

# With the time, dpkg takes a later snapshot for an upgrade.
snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .Timestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    wrap_in_directory: true
    # Not all of deploy/, where a .env may hold secrets.
    files: [LICENSE, "README*.md", docs, "deploy/*.{json,yaml}", "deploy/{completions,grafana,kubernetes,nginx,prometheus,systemd}/*"]

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb]
    section: net
    priority: optional
    maintainer: Hourgate maintainers <maintainers@hourgate.invalid>
    description: |-
      LLM gateway that treats time as an input
      Hourgate relays calls to OpenAI, Anthropic, Gemini and local models, and
      times each one. It tells whether slowness follows the clock, and routes and
      schedules around the bad hour.
    dependencies: [adduser, ca-certificates]
    umask: 0o022
    contents:
      - {src: deploy/systemd/hourgate.service, dst: /lib/systemd/system/hourgate.service}
      - {src: deploy/systemd/hourgate.yaml, dst: /etc/hourgate/hourgate.yaml, type: config}
      - {src: deploy/systemd/hourgate.env, dst: /etc/hourgate/hourgate.env, type: config, file_info: {mode: 0o600}}
      - {src: deploy/completions/hourgate.bash, dst: /usr/share/bash-completion/completions/hourgate}
      - {src: deploy/completions/hourgate.fish, dst: /usr/share/fish/vendor_completions.d/hourgate.fish}
      - {src: deploy/completions/_hourgate, dst: /usr/share/zsh/vendor-completions/_hourgate}
      - {src: deploy/deb/copyright, dst: /usr/share/doc/hourgate/copyright}
      - {src: README.md, dst: /usr/share/doc/hourgate/README.md}
      - {src: README.zh-CN.md, dst: /usr/share/doc/hourgate/README.zh-CN.md}
      - {src: docs, dst: /usr/share/doc/hourgate/docs}
      - {src: deploy/hourgate.schema.json, dst: /usr/share/doc/hourgate/deploy/}
      - {src: deploy/openapi.yaml, dst: /usr/share/doc/hourgate/deploy/}
      - {src: deploy/grafana/hourgate.json, dst: /usr/share/doc/hourgate/deploy/grafana/}
      - {src: deploy/nginx/hourgate.conf, dst: /usr/share/doc/hourgate/deploy/nginx/}
      - {src: deploy/prometheus/rules.yml, dst: /usr/share/doc/hourgate/deploy/prometheus/}
    scripts:
      postinstall: deploy/deb/postinst
      preremove: deploy/deb/prerm
      postremove: deploy/deb/postrm
    deb:
      lintian_overrides:
        - statically-linked-binary # by design
        - non-standard-file-perm # hourgate.env holds secrets
        - no-changelog # the history is in git
        - no-manual-page # there is --help, and the manual in /usr/share/doc

# Nothing is uploaded.
release: {disable: true}
changelog: {disable: true}
