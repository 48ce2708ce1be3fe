ROLLSCOPE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rollscope
export ROLLSCOPE_CACHE
export PATH := $(ROLLSCOPE_CACHE)/toolchain/bin:$(ROLLSCOPE_CACHE)/bindgen/bin:$(ROLLSCOPE_CACHE)/lint/bin:$(ROLLSCOPE_CACHE)/wheel/bin:$(PATH)
# Through a shell, since make itself looks programs up on the PATH that it started with.
SHELL := /usr/bin/env bash
PORT ?= 8080
PYTHON := $(ROLLSCOPE_CACHE)/python/bin/python
WASM := --target wasm32-unknown-unknown --package rollscope --features web --lib --bin rollscope-web --bin rollscope-parquet --bin rollscope-markdown

.NOTPARALLEL:
.PHONY: run dev build site site.tar cli wheel test lint test-programs unit python browser limits installs bench format setup-web setup-wheel setup-test setup-bench

run: setup-web ## Build the viewer and serve it on loopback
	@echo "Compiling the viewer, which takes some minutes the first time. It will be at http://127.0.0.1:$(PORT)"
	ROLLSCOPE_FOR_LOOPBACK=1 trunk serve --release --port $(PORT) --no-autoreload

dev: setup-web ## The same, unoptimised, and rebuilt on every change
	trunk serve --port $(PORT)

build: cli ## Write dist/, and target/release/rollscope with the viewer in it

site: setup-web
	trunk build --release

site.tar: site
	tar -cf $@ -C dist .

cli: site.tar
	cargo build --release --locked --features site

wheel: setup-wheel site.tar ## Write the Python package to target/wheels
	rm -f target/wheels/rollscope-*.whl
	maturin build --release --out target/wheels

test: lint unit python browser ## Everything that needs only this repository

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
	mypy --strict --python-executable $(PYTHON) python/rollscope python/build_backend.py
	shellcheck tools/*.sh .ci/run

test-programs: setup-test
	cargo test --locked --no-run

unit: setup-test cli
	cargo test --locked
	python3 tools/check_files.py target/release/rollscope tests/cases tests/formats examples/runs

python: setup-test cli
	PYTHONPATH=python ROLLSCOPE_PROGRAM=$(CURDIR)/target/release/rollscope $(PYTHON) -m pytest -q -p no:cacheprovider python/tests

browser: setup-test wheel cli
	npx playwright test --grep-invert '@slow|@missed'

limits: cli ## The limit tests that need gigabytes and minutes
	cargo test --release --locked --test limits -- --ignored

installs: setup-test ## Install the last commit from its git URL, with pip, npm and Cargo
	npx playwright test --grep @slow

bench: setup-bench build ## Measure speed and memory in Chromium
	node bench/run.js

format: setup-test
	leptosfmt --quiet src/web
	cargo fmt --all
	npx prettier --write --log-level warn .

setup-web setup-wheel setup-test setup-bench:
	tools/setup.sh $(@:setup-%=%)
