# Run through `make release`, which sets the RELEASE_* variables and checks the result.
version: 2
project_name: rulith

# Always a snapshot: nothing is published before the check has passed.
snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"

builds:
  - main: ./cmd/rulith
    binary: bin/rulith
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=false]
    ldflags: ["-s -w -X main.version={{ .Version }} -X main.publisher={{ .Env.RELEASE_PUBLISHER }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: bin/release/tool assemble "{{ .Path }}" {{ .Os }}/{{ .Arch }} bin/release/{{ .Os }}-{{ .Arch }}

# Each holds exactly what its manifest lists.
archives:
  - id: release
    name_template: "rulith-{{ .Version }}-{{ .Os }}-{{ .Arch }}"
    wrap_in_directory: "rulith-{{ .Version }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    builds_info: &root {owner: root, group: root, mtime: "{{ .CommitDate }}"}
    files:
      - {src: "bin/release/{{ .Os }}-{{ .Arch }}/**", dst: ., info: *root}
  - id: completions
    meta: true
    name_template: "rulith-{{ .Version }}-completions"
    files:
      - {src: "bin/release/completions/*", strip_parent: true, info: *root}

nfpms:
  - formats: [deb, rpm]
    file_name_template: "rulith-{{ .Version }}-{{ .Os }}-{{ .Arch }}"
    maintainer: Rulith <security@rulith.ai>
    homepage: https://github.com/rulith-dev/rulith
    description: Installs, verifies and supervises an AI Agent and its Worker
    dependencies: [bubblewrap]
    mtime: "{{ .CommitDate }}"
    # The package is the release, unpacked. `rulith install` then sets it up for an account.
    bindir: /usr/lib/rulith
    contents:
      - {src: "bin/release/{{ .Os }}-{{ .Arch }}/", dst: /usr/lib/rulith, type: tree}
      - {src: /usr/lib/rulith/bin/rulith, dst: /usr/bin/rulith, type: symlink}
      - {src: bin/release/completions/rulith.bash, dst: /usr/share/bash-completion/completions/rulith}
      - {src: bin/release/completions/rulith.fish, dst: /usr/share/fish/vendor_completions.d/rulith.fish}
      - {src: bin/release/completions/rulith.zsh, dst: /usr/share/zsh/vendor-completions/_rulith, packager: deb}
      - {src: bin/release/completions/rulith.zsh, dst: /usr/share/zsh/site-functions/_rulith, packager: rpm}

sboms:
  - ids: [release]
    artifacts: archive
    args: [$artifact, --output, "spdx-json=$document"]
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt

signs:
  - artifacts: checksum
    signature: "${artifact}.sigstore.json"
    cmd: bin/release/tool
    args: [sign, "${artifact}"]

changelog:
  disable: true
