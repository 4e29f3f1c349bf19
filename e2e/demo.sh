#!/bin/sh
# The main job, start to end: `make demo`, or `sh e2e/demo.sh [RULITH]` with a program that is built already.
set -eu
rulith=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
work=$(pwd -P)/dist/demo

step() { printf '\n== %s\n' "$*"; }
fail() { printf 'demo: %s\n' "$*" >&2 && exit 1; }
quote() {
	case $1 in
	'' | *[!A-Za-z0-9_./@-]*) printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")" ;;
	*) printf %s "$1" ;;
	esac
}
show() {
	printf '$ rulith'
	for word; do printf ' %s' "$(quote "$word")"; done
	echo && "$rulith" "$@"
}

step "Get what it needs"
[ "$(uname -s)" = Linux ] || fail "this demo is for Linux; elsewhere, follow Everyday use in README.md"
sh .ci/packages 'bubblewrap:bwrap --version'
if [ -z "$rulith" ]; then
	command -v go >/dev/null || fail "Go is missing; get it from https://go.dev/dl"
	rulith=$PWD/bin/rulith
	echo "go build -o bin/rulith ./cmd/rulith"
	CGO_ENABLED=0 go build -trimpath -o bin/rulith ./cmd/rulith
fi
mkdir -p "$work"

# The demo never replaces a real install, or writes among real credentials. It knows its own by the record.
in_use=${RULITH_HOME:-}${RULITH_DATA:-}
if ! cmp -s "$HOME/.rulith/install.json" "$work/install.json"; then
	for trace in "$HOME/.rulith" "${XDG_DATA_HOME:-$HOME/.local/share}/rulith" \
		"${RULITH_SYSTEM:-/opt/rulith}" "$HOME/.config/systemd/user/rulith.service"; do
		[ ! -e "$trace" ] || in_use=yes
	done
fi
call=$(quote "$rulith")
if [ -n "$in_use" ]; then
	echo "This account already uses Rulith, so the demo gets a home of its own."
	work=$work/apart
	mkdir -p "$work/home"
	unset RULITH_HOME RULITH_DATA XDG_DATA_HOME XDG_CONFIG_HOME ZDOTDIR
	export HOME="$work/home" RULITH_SYSTEM="$work/system"
	call="HOME=$(quote "$HOME") RULITH_SYSTEM=$(quote "$RULITH_SYSTEM") RULITH_HOME= RULITH_DATA= XDG_DATA_HOME= $call"
fi
trap 'printf "\nLook:  %s status\nUndo:  %s uninstall --purge --yes\n" "$call" "$call"' EXIT

step "Install the built-in release"
status=0
show install || status=$?
[ ! -e "$HOME/.rulith/install.json" ] || cp "$HOME/.rulith/install.json" "$work/install.json"
[ $status = 0 ] || exit $status

step "Set up the example"
if "$rulith" project list --agent example 2>/dev/null | grep -qF "$work/example/data"; then
	"$rulith" agent remove example --yes >/dev/null
fi
rm -rf "$work/example"
show example "$work/example"

step "Run it through the supervised Worker"
for tool in read total check; do
	show tool call --agent example "example.$tool@1"
done

step "Keep a credential from a command"
secret=demo-key-$$-not-real
settings=$HOME/.rulith/agents/example/local.json
# Only the command line is shown: the answer is about a model, which the demo does without.
echo "$secret" | show config set agent.env.RULITH_MODEL_KEY --agent example | sed -n 1p
echo "Outside the sandbox, this account can read it:"
grep -F "$secret" "$settings"
echo "Inside, a command can read its project:"
show tool call --agent example run_command '{"command": "cat total.txt"}'
echo "But not the credential:"
# The path gets there in a file, so that no character of it needs escaping.
printf %s "$settings" >"$work/example/data/credential-path"
status=0
# shellcheck disable=SC2016 # for the sandbox's shell to expand
answer=$(show tool call --agent example run_command '{"command": "cat \"$(cat credential-path)\""}' 2>&1) || status=$?
printf '%s\n' "$answer"
rm "$work/example/data/credential-path"
"$rulith" config set agent.env.RULITH_MODEL_KEY '' --agent example >/dev/null
case $status:$answer in
*"$secret"*) fail "the command read the credential" ;;
1:*cat:*local.json*) echo "The read failed, as it should." ;;
*) fail "the command did not get as far as trying to read" ;;
esac
