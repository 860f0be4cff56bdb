version: 2
project_name: stateguard

builds:
  - main: ./cmd/stateguard
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # The Google storage client is used over HTTP; this leaves out its service-mesh support.
    tags: [disable_grpc_modules]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, docs/*, deploy/**/*]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
