# shellcheck shell=bash
# What the checks share. They all build in one target folder, with one profile: release, or KID_PROFILE.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
profile=${KID_PROFILE:-release}
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
export CARGO_TARGET_DIR MATURIN_PEP517_ARGS="--profile $profile"
built=$CARGO_TARGET_DIR/${profile/#dev/debug}
program=$built/kid-infer
cache=${XDG_CACHE_HOME:-$HOME/.cache}/kid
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

# Sets `framenet` to FrameNet 1.7's folder, which is fetched once, into the user's cache folder.
need_framenet() {
    framenet=$cache/nltk/lib/nltk_data/corpora/framenet_v17
    [ -d "$framenet" ] || micromamba create -y -q -p "$cache/nltk" --no-deps -c conda-forge nltk_data
}

# Sets `target` to 64-bit ARM Linux, and provides a Rust, a C compiler and an emulator for it.
need_arm() {
    target=aarch64-unknown-linux-gnu
    need qemu-aarch64 qemu-user
    need aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
    export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
    [ -e $QEMU_LD_PREFIX/lib/crt1.o ] || apt-get install -y -qq libc6-dev-arm64-cross
    if [ ! -d "$(rustc --print target-libdir --target $target)" ] && ! rustup target add $target; then
        local tools=$CARGO_TARGET_DIR/tools/rust-arm version
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        [ -x "$tools/bin/cargo" ] ||
            micromamba create -y -q -p "$tools" -c conda-forge "rust=$version" "rust-std-$target=$version" ||
            fail "this check needs Rust's standard library for $target, from rustup or micromamba"
        PATH=$tools/bin:$PATH
    fi
}

# keeps_its_accuracy [MODEL]: the model file, or else the bundled model, must score on dev what its card says.
keeps_its_accuracy() {
    need_framenet
    [ -d "$scratch/corpus" ] || "$program" corpus "$framenet" --out "$scratch/corpus"
    # The cards' figures are from AVX2, and other instruction sets break near-ties in their own way.
    KID_ISA=avx2 "$root/scripts/accuracy-gate" "$program" "$scratch/corpus/dev.jsonl" "$@"
}

# Builds the program, the C library and the Rust caller of tests/released, and installs the Python package and pytest.
build_every_interface() {
    cargo build --locked --profile "$profile" --workspace --lib --bins --test released
    use_python_tools
    pip install --quiet "maturin>=1.9.4,<2" pandas pytest
    pip install --quiet --no-build-isolation --force-reinstall "$root"
    export KID_PROGRAM=$program
}

# compile SOURCE HEADERS: compiles C or C++ with the headers of that folder and the library that was built here. The
# result is in the scratch folder, under the source's name without its extension.
compile() {
    local name=${1##*/} compiler=(c++ -std=c++17)
    [[ $name != *.c ]] || compiler=(cc -std=c99)
    "${compiler[@]}" -pthread "$1" -I"$2" -L"$built" -Wl,-rpath,"$built" -lkid -o "$scratch/${name%.*}"
}
