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
      - uses: actions/checkout@v4
        with:
          ref: refs/tags/${{ inputs.tag }}
          fetch-depth: 0
          persist-credentials: false
      - name: Sign only what is on the main branch
        run: git merge-base --is-ancestor HEAD "$GITHUB_SHA"
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          cache: false
      - uses: sigstore/cosign-installer@v4.0.0
      - uses: anchore/sbom-action/download-syft@v0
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
        run: gh release create "$TAG" --verify-tag --generate-notes dist/rulith-* dist/checksums.txt*
        env:
          GH_TOKEN: ${{ github.token }}
