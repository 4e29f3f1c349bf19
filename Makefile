# TAGS adds the tests that need more than Go and system packages; .ci/run sets them all.
TAGS ?=
TESTFLAGS ?=
# Every build tag that a test file asks for.
ALL_TAGS := systemd,cosign,registry,wine,browser,shared,crash,goreleaser,ansible
SYSTEMS := linux windows darwin
WINE_TEST := RULITH_WINE_PROGRAMS='$(CURDIR)/bin/wine' GOOS=windows go test -timeout 30m -count=1 -exec "'$(CURDIR)/.ci/wine'"

NODE := 'nodejs:node --version' 'npm:command -v npm'
BWRAP := $(if $(filter Linux,$(shell uname -s)),'bubblewrap:bwrap --version')

.PHONY: build test test-wine test-packages lint vet soak bench demo

build:
	CGO_ENABLED=0 go build -trimpath -o bin/rulith ./cmd/rulith

test: test-packages
	go test -timeout 30m -tags '$(TAGS)' $(TESTFLAGS) ./...

# Needs root, and `.ci/wine --install` once. The tag unenforced gets past the folders
# that Wine cannot protect; e2e/wine shows that a build without it refuses them.
test-wine:
	GOOS=windows go build -o bin/wine/rulith.exe ./cmd/rulith
	GOOS=windows go build -tags unenforced -o bin/wine/rulith-unenforced.exe ./cmd/rulith
	$(WINE_TEST) -tags unenforced $$(GOOS=windows go list ./... | grep -v /e2e/wine)
	$(WINE_TEST) -tags wine ./e2e/wine

test-packages:
	@sh .ci/packages $(NODE) $(BWRAP) 'git:git --version' 'zip:command -v zip' \
		'libarchive-tools:bsdtar --version' 'python3-venv:python3 -c "import ensurepip"'

# Every system's policy is built everywhere and tested on Linux, so only there does "unused" mean it.
lint:
	GOOS=linux golangci-lint run --build-tags $(ALL_TAGS) ./...
	for os in windows darwin; do CGO_ENABLED=0 GOOS=$$os golangci-lint run --disable unused --build-tags $(ALL_TAGS) ./... || exit; done
	actionlint

vet:
	for os in $(SYSTEMS); do CGO_ENABLED=0 GOOS=$$os go vet -tags $(ALL_TAGS) ./... || exit; done
	npm ci --prefix e2e/page --ignore-scripts --no-audit --no-fund --prefer-offline
	e2e/page/node_modules/.bin/tsc --checkJs -p supervisor/page/web

soak: test-packages
	go test -count=1 -timeout 40m -v ./e2e/soak -soak 15m

# Needs root and cosign. CASES names some families of rows; docs/performance.md lists them.
bench: test-packages
	@sh .ci/packages time socat ripgrep python3-pkg-resources
	go run ./bench $(CASES)

# FUZZTIME is for each target, such as 1m.
.PHONY: fuzz
fuzz:
	sh tools/fuzz.sh $(FUZZTIME)

demo:
	@sh e2e/demo.sh

# make release VERSION=1.2.3 KEY=publisher.key; docs/releasing.md has the keyless form.
.PHONY: release
release:
	@RELEASE_VERSION='$(VERSION:v%=%)' RELEASE_KEY='$(KEY)' sh tools/release/release.sh
