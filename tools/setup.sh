#!/usr/bin/env bash
# Installs what is missing. Tools go into a cache of their own, which the Makefile puts on PATH.
#
#   tools/setup.sh native    a Rust compiler
#   tools/setup.sh web       also the wasm target, Trunk, wasm-bindgen, wasm-opt, Node.js and its packages
#   tools/setup.sh wheel     also maturin
#   tools/setup.sh test      also the browsers, the linters, pandas and JupyterLab
#   tools/setup.sh bench     also pyarrow, which writes the benchmark's Parquet files
set -euo pipefail
cd "$(dirname "$0")/.."

level=${1:-web}
cache=${ROLLSCOPE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rollscope}
export PATH="$cache/toolchain/bin:$cache/bindgen/bin:$cache/lint/bin:$PATH"
readonly RUST=1.96.0 TRUNK=0.21.14 LEPTOSFMT=0.1.33 WASM=wasm32-unknown-unknown

has() { command -v "$1" >/dev/null; }
say() { echo "setup: $*" >&2; }
fail() { say "$@" && exit 1; }
has_wasm_target() { has rustc && [ -d "$(rustc --print sysroot)/lib/rustlib/$WASM" ]; }

conda=$(command -v micromamba || command -v mamba || command -v conda || true)
# These run for seconds, so they are built for a quick compile.
build_tool() {
  say "compiling $1, which takes a minute or two"
  CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug --force "$@"
}

conda_install() {
  [ -n "$conda" ] || return 1
  say "installing $* into $cache"
  local verb=create
  [ -d "$cache/toolchain/conda-meta" ] && verb=install
  "$conda" "$verb" -y -q -p "$cache/toolchain" --override-channels -c conda-forge "$@" && hash -r
}

system_install() {
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  has apt-get && "${sudo[@]}" apt-get update -qq && "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

native() {
  has cargo || conda_install "rust=$RUST" || fail "install Rust with rustup (https://rustup.rs), or install micromamba."
}

web() {
  has_wasm_target ||
    conda_install "rust=$RUST" "rust-std-$WASM=$RUST" ||
    { has rustup && rustup target add "$WASM"; } ||
    fail "the $WASM target is missing. Install rustup (https://rustup.rs) or micromamba, and try again."
  has trunk || conda_install "trunk=$TRUNK" || cargo install trunk --version "$TRUNK" --locked --root "$cache/bindgen"
  has node || conda_install "nodejs>=20" || fail "install Node.js 20 or later (https://nodejs.org)."

  # Its version must equal that of the crate.
  local bindgen
  bindgen=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $bindgen" ] ||
    build_tool wasm-bindgen-cli --version "$bindgen" --bin wasm-bindgen --root "$cache/bindgen"
  has wasm-opt || conda_install binaryen || cargo install wasm-opt --root "$cache/bindgen"

  # Trunk runs Cargo offline.
  cargo fetch --locked
  # Without scripts, since `prepare` is what may have called this.
  [ node_modules/.package-lock.json -nt package-lock.json ] || [ "${npm_lifecycle_event:-}" = prepare ] ||
    npm ci --ignore-scripts --no-audit --no-fund
}

wheel() {
  [ -x "$cache/wheel/bin/maturin" ] && return
  python3 -m venv "$cache/wheel"
  "$cache/wheel/bin/pip" install -q "maturin>=1.9,<2"
}

tests() {
  wheel
  if ! "$cache/python/bin/python" -c "import anywidget, jupyterlab, maturin, pandas, pytest, tokenizers" 2>/dev/null; then
    python3 -m venv "$cache/python"
    "$cache/python/bin/pip" install -q -r python/test-requirements.txt
  fi
  cargo clippy --version >/dev/null 2>&1 || rustup component add clippy rustfmt
  [ -n "${CHROMIUM:-}" ] || has chromium || has chromium-browser || has google-chrome || system_install chromium ||
    npx playwright install chromium || fail "install Chromium, or set CHROMIUM to the path of its program."
  [ -n "${FIREFOX:-}" ] || has firefox-esr || has firefox || system_install firefox-esr ||
    fail "install Firefox, or set FIREFOX to the path of its program."
  if ! { has ruff && has mypy && has shellcheck; }; then
    python3 -m venv "$cache/lint"
    "$cache/lint/bin/pip" install -q "ruff==0.17.*" "mypy==2.5.*"
    has shellcheck || conda_install shellcheck || system_install shellcheck || fail "install shellcheck."
  fi
  has leptosfmt || build_tool leptosfmt --version "$LEPTOSFMT" --locked --root "$cache/lint"
}

bench() {
  "$cache/bench/bin/python" -c "import pyarrow" 2>/dev/null && return
  python3 -m venv "$cache/bench"
  "$cache/bench/bin/pip" install -q pyarrow
}

case $level in
native) native ;;
web) web ;;
wheel)
  web
  wheel
  ;;
test)
  web
  tests
  ;;
bench)
  web
  tests
  bench
  ;;
*) fail "unknown level $level: use native, web, wheel, test or bench." ;;
esac
