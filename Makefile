PYTHON ?= python3
BIN := .venv/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno

.PHONY: demo test test-bounds lint wheel-check benchmarks api clean

demo: .venv/has-runtime
	$(BIN)/python examples/demo.py datasets/watermelon-2.0-en.csv build

# With worksteal the two workers start on different packages, so each compiles different kernels
# and finds the rest in the cache on disk.
test: .venv/has-dev
	$(BIN)/python -m pytest -q -n 2 --dist worksteal $(ARGS)

test-bounds: .venv/has-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -q -n 2 --dist worksteal tests/test_compile.py \
		$(addprefix tests/,data scores search inference parameters learning temporal) $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(DENO) lint --quiet
	$(DENO) fmt --quiet --check

wheel-check: .venv/has-dev
	$(BIN)/python .ci/check_wheel.py

benchmarks: .venv/has-dev
	$(BIN)/python -m benchmarks $(ARGS)

api: .venv/has-dev
	$(BIN)/python tests/test_public_api.py

clean:
	rm -rf .venv build dist

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("beliefnet needs Python 3.11 or later; name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/has-runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/has-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/has-runtime
