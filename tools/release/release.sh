#!/bin/sh
# Builds, signs and checks a release in dist/. Run it with `make release`.
set -eu
cd "$(dirname "$0")/../.."
umask 022
: "${RELEASE_VERSION:?give the version, as in: make release VERSION=1.2.3 KEY=publisher.key}"
for program in goreleaser syft dpkg-deb; do
	command -v $program >/dev/null || { echo "make release needs $program on the PATH" >&2; exit 1; }
done

rm -rf bin/release
mkdir -p bin/release/completions
CGO_ENABLED=0 go build -trimpath -o bin/release/tool ./tools/release
CGO_ENABLED=0 go build -trimpath -o bin/release/rulith ./cmd/rulith
for shell in bash zsh fish powershell; do
	bin/release/rulith completion $shell >bin/release/completions/rulith.$shell
done

RELEASE_PUBLISHER=$(bin/release/tool publisher)
export RELEASE_PUBLISHER
goreleaser release --config goreleaser.yaml --snapshot --clean --timeout 60m
if ! bin/release/tool check dist; then
	rm -f dist/checksums.txt*
	echo "the release in dist/ failed its check, and must not be published" >&2
	exit 1
fi
