name: release
on:
  workflow_dispatch:
    inputs:
      tag:
        description: The version tag, which must be on the main branch
        required: true
permissions: {}
jobs:
  release:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    env:
      TAG: ${{ inputs.tag }}
    steps:
      # Git allows quotes and $( ) in a tag, and make would run them with the power to sign.
      - name: Take only a version for a tag
        run: |
          if [[ ! $TAG =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
            echo "the tag is not a version; use one like v1.2.3 or v1.2.3-rc.1" >&2
            exit 1
          fi
      - uses: actions/checkout@v5
        with:
          ref: refs/tags/${{ inputs.tag }}
          fetch-depth: 0
          persist-credentials: false
      - name: Sign only what is on the main branch
        run: git merge-base --is-ancestor HEAD "$GITHUB_SHA"
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          cache: false
      - uses: sigstore/cosign-installer@v4.0.0
        with:
          cosign-release: v3.0.4
      - uses: anchore/sbom-action/download-syft@v0
        with:
          syft-version: v1.44.0
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          install-only: true
      - name: Build, sign and check
        run: make release VERSION="$TAG"
        env:
          RELEASE_IDENTITY: ${{ github.server_url }}/${{ github.workflow_ref }}
          RELEASE_ISSUER: https://token.actions.githubusercontent.com
      - name: Publish
        run: gh release create "$TAG" --verify-tag --generate-notes --prerelease="$PRERELEASE" dist/rulith-* dist/checksums.txt*
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(inputs.tag, '-') }}
