ROLLSCOPE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rollscope
export ROLLSCOPE_CACHE
export PATH := $(ROLLSCOPE_CACHE)/toolchain/bin:$(ROLLSCOPE_CACHE)/bindgen/bin:$(ROLLSCOPE_CACHE)/lint/bin:$(PATH)
# Through a shell, since make itself looks programs up on the PATH that it started with.
SHELL := /usr/bin/env bash
PORT ?= 8080
WASM := --target wasm32-unknown-unknown --package rollscope --features web --lib --bin rollscope-web --bin rollscope-parquet --bin rollscope-markdown

.NOTPARALLEL:
.PHONY: run dev build site cli test lint test-programs unit browser limits installs bench format setup-web setup-test setup-bench

run: setup-web ## Build the viewer and serve it on loopback
	trunk serve --release --port $(PORT) --no-autoreload

dev: setup-web ## The same, unoptimised, and rebuilt on every change
	trunk serve --port $(PORT)

build: site cli ## Write dist/ and target/release/rollscope

site: setup-web
	trunk build --release

cli:
	tools/setup.sh native
	cargo build --release --locked

test: lint unit browser ## Everything that needs only this repository

lint: setup-test
	cargo fmt --all --check
	leptosfmt --check --quiet src/web
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked $(WASM) -- -D warnings
	npx eslint .
	npx prettier --check --log-level warn .
	npx tsc -p .
	ruff check .
	mypy --strict tools
	shellcheck tools/*.sh .ci/run

test-programs: setup-test
	cargo test --locked --no-run

unit: setup-test cli
	cargo test --locked
	python3 tools/check_files.py target/release/rollscope tests/cases tests/formats examples/runs

browser: setup-test build
	npx playwright test --grep-invert '@slow|@missed'

limits: cli ## The limit tests that need gigabytes and minutes
	cargo test --release --locked --test limits -- --ignored

installs: setup-test ## Install the last commit from its git URL, with npm and with Cargo
	npx playwright test --grep @slow

bench: setup-bench build ## Measure speed and memory in Chromium
	node bench/run.js

format: setup-test
	leptosfmt --quiet src/web
	cargo fmt --all
	npx prettier --write --log-level warn .

setup-web setup-test setup-bench:
	tools/setup.sh $(@:setup-%=%)
