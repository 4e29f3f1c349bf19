name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      GORACE: atexit_sleep_ms=0
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22

      - name: Install bubblewrap, and let it use user namespaces
        if: runner.os == 'Linux'
        # First the fix from docs/isolation.md alone, to show that it is enough for users.
        # Some tests also make namespaces with unshare, which needs the limit lifted.
        run: |
          sudo sh .ci/packages bubblewrap zip libarchive-tools python3-venv
          echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
          sudo apparmor_parser -r /etc/apparmor.d/bwrap
          go test -count=1 -run 'TestWhatACommandTries/credentials$' ./e2e/isolation
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Test suite
        run: go list ./... | grep -v /e2e/isolation | xargs go test -count=1 -timeout 25m

      - name: Isolation table
        if: ${{ !cancelled() }}
        run: go test -count=1 -timeout 25m -v ./e2e/isolation
