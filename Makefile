# `make demo` builds softgen and runs a kernel; `make test` runs the tests.
# The files in mk/ add the other targets, and docs/internals/testing.md describes them all.

CARGO ?= cargo
TARGET := $(or $(CARGO_TARGET_DIR),target)
RELEASE ?= $(TARGET)/release
SOFTGEN := $(RELEASE)/softgen

BUILD_PACKAGES := g++ clang-19 llvm-19-dev libclang-19-dev zlib1g-dev libzstd-dev
CLIENT_PACKAGES := ocl-icd-opencl-dev clinfo
# A file in mk/ may add to these two lists, and may make its own checks prerequisites of `test`.
TEST_PACKAGES :=
PYTHON_PACKAGES :=

.PHONY: build packages demo test test-packages cargo-test script-test lint
.NOTPARALLEL:

build: packages
	$(CARGO) build --release --locked

packages:
	@scripts/need-packages $(BUILD_PACKAGES) $(CLIENT_PACKAGES)

$(TARGET)/saxpy: examples/saxpy.c | build
	$(CC) -O2 -Wall -Wextra -o $@ $< -lOpenCL

demo: build $(TARGET)/saxpy
	$(SOFTGEN) run --device gen7+gen9+0x9a49 -- clinfo --list
	$(SOFTGEN) run --device gen7 -- $(TARGET)/saxpy
	$(SOFTGEN) run --device 0x9a49 -- $(TARGET)/saxpy

test: cargo-test script-test

test-packages:
	@scripts/need-packages $(TEST_PACKAGES)

cargo-test: build test-packages
	$(CARGO) test --release --locked --no-fail-fast

# These folders hold Python scripts that have tests of their own.
SCRIPT_FOLDERS := bench scripts tests/suites

script-test:
	@scripts/need-packages python3
	for folder in $(SCRIPT_FOLDERS); do python3 -B -m unittest discover -s $$folder || exit; done

PYTHON_FILES = $(shell git ls-files '*.py')
LINTERS := $(TARGET)/linters

$(LINTERS)/bin/mypy:
	@python3 -c 'import ensurepip' 2>/dev/null || scripts/need-packages python3-venv
	python3 -m venv $(LINTERS)
	$(LINTERS)/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0 $(PYTHON_PACKAGES)

lint: packages $(LINTERS)/bin/mypy
	scripts/check_links.py
	$(CARGO) fmt --all --check
	$(CARGO) check --locked --all-targets
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(LINTERS)/bin/ruff check --cache-dir $(TARGET)/ruff $(PYTHON_FILES)
	$(LINTERS)/bin/mypy --cache-dir $(TARGET)/mypy --ignore-missing-imports \
		--disallow-untyped-defs --explicit-package-bases $(PYTHON_FILES)

include $(wildcard mk/*.mk)
