# shellcheck shell=bash
# What the checks of the bindings and the packages share. They all build in one target folder, with one profile:
# release, or KID_PROFILE.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
profile=${KID_PROFILE:-release}
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
export CARGO_TARGET_DIR MATURIN_PEP517_ARGS="--profile $profile"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$root"

step() { printf '\n== %s\n' "$*"; }

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Puts a Python environment on the PATH. It is kept in the target folder, so that its packages are fetched once.
use_python_tools() {
    local tools=$CARGO_TARGET_DIR/tools/python
    [ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
    PATH=$tools/bin:$PATH
}

# need COMMAND [PACKAGE]: installs a missing command from Debian's packages.
need() {
    command -v "$1" >/dev/null && return
    { apt-get update -qq && apt-get install -y -qq "${2:-$1}"; } || fail "this check needs $1"
}

# example PAGE HEADING LANGUAGE: prints the first block of that language under a heading of docs/PAGE.md.
example() {
    awk -v heading="## $2" -v opening="\`\`\`$3" '
        inside && /^```/ { found = 1; exit }
        inside { print }
        /^## / { under = $0 == heading }
        under && $0 == opening { inside = 1 }
        END { exit !found }' "$root/docs/$1.md" || fail "docs/$1.md has no $3 block under \"$2\""
}

# run_example PAGE HEADING: runs the commands under a heading of the docs, in this shell.
run_example() {
    local commands
    commands=$(example "$1" "$2" sh)
    eval "$commands"
}

# parses COMMAND...: the command must find the frame of "He received the book."
parses() {
    "$@" >"$scratch/answer"
    grep Receiving "$scratch/answer" || fail "$* found no Receiving frame"
}
