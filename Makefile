# TAGS adds the tests that need more than Go and system packages; .ci/run sets them all.
TAGS ?=
TESTFLAGS ?=
# Every build tag that a test file asks for.
ALL_TAGS := systemd,cosign,registry,wine,browser,shared

NODE := 'nodejs:node --version' 'npm:command -v npm'
BWRAP := $(if $(filter Linux,$(shell uname -s)),'bubblewrap:bwrap --version')

.PHONY: build test test-packages lint vet bench demo

build:
	CGO_ENABLED=0 go build -trimpath -o bin/rulith ./cmd/rulith

test: test-packages
	go test -timeout 30m -tags '$(TAGS)' $(TESTFLAGS) ./...

test-packages:
	@sh .ci/packages $(NODE) $(BWRAP) 'git:git --version' 'zip:command -v zip' \
		'libarchive-tools:bsdtar --version' 'python3-venv:python3 -c "import ensurepip"'

lint:
	golangci-lint run --build-tags $(ALL_TAGS) ./...

vet:
	for os in linux windows darwin; do CGO_ENABLED=0 GOOS=$$os go vet -tags $(ALL_TAGS) ./... || exit; done

bench: test-packages
	go run ./bench

demo:
	@sh e2e/demo.sh
