#!/bin/sh
# The main job, start to end, on the test Agent and Worker. Run it with `make demo`.
set -eu
cd "$(dirname "$0")/.."
work=$PWD/dist/demo
rulith=$PWD/bin/rulith
version=0.0.0-demo

step() { printf '\n== %s\n' "$*"; }

step "Gather a release: the test Agent and Worker, and their node_modules"
rm -rf "$work/release"
mkdir -p "$work"
cp -R internal/testrole/release "$work/release"
cp e2e/testdata/packages/package*.json "$work/release"
npm ci --prefix "$work/release" --ignore-scripts --no-audit --no-fund --prefer-offline

# The demo never replaces a real install, or writes among real credentials.
unset RULITH_HOME RULITH_DATA
prefix=
if [ -e "$HOME/.rulith" ] || [ -e /opt/rulith ] || [ -e "$HOME/.config/systemd/user/rulith.service" ]; then
	if ! "$rulith" status --json 2>/dev/null | grep -q "\"version\": \"$version\""; then
		echo "This account already uses Rulith, so the demo gets a home of its own."
		mkdir -p "$work/home"
		export HOME="$work/home" XDG_DATA_HOME='' RULITH_SYSTEM="$work/system"
		# shellcheck disable=SC2016 # for the user's shell to expand
		prefix='HOME="$PWD/dist/demo/home" XDG_DATA_HOME= RULITH_SYSTEM="$PWD/dist/demo/system" '
	fi
fi
trap 'printf "\nLook:  %sbin/rulith logs\nUndo:  %sbin/rulith uninstall --purge --yes\n" "$prefix" "$prefix"' EXIT

step "Sign and pack it"
export COSIGN_PASSWORD=demo
[ -e "$work/publisher.key" ] || "$rulith" release keygen --out "$work/publisher"
rm -f "$work/release.tar.gz"
"$rulith" release pack "$work/release" --version $version --key "$work/publisher.key" --out "$work/release.tar.gz"
unset COSIGN_PASSWORD

step "Install it"
"$rulith" install "$work/release.tar.gz" --key "$work/publisher.pub" --yes

step "Give the roles their settings (the test roles call no server)"
for role in agent worker; do
	"$rulith" config set $role.env.TESTROLE_IMPORT ajv,lodash,rxjs,semver,yaml >/dev/null
done
"$rulith" config set worker.env.RULITH_CONNECTION demo-connection >/dev/null
echo demo-connection-key | "$rulith" config set worker.env.RULITH_CONNECTION_KEY >/dev/null
echo demo-token | "$rulith" config set agent.env.RULITH_TOKEN >/dev/null

step "See them run"
"$rulith" service start
