PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt

export MLFLOW_DISABLE_TELEMETRY := true
export DVC_NO_ANALYTICS := 1
export DO_NOT_TRACK := true
# Without cached bytecode, each subprocess of a test compiles src/ again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest lint docs bench

demo: .venv/.base
	$(BIN)/leaffit reproduce suite=demo

test: lint pytest

pytest: .venv/.dev
	$(BIN)/pytest -n 2

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/mkdocs build --strict

bench: .venv/.peers
	$(BIN)/python -m benchmarks

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt uv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e '.[dev,dvc,cluster,peers]'
	touch $@

.venv/.peers: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e '.[peers]'
	touch $@

# These targets rebuild an environment of their own, with its own cache of compiled kernels.
.PHONY: test-lowest test-python
PYTEST_ARGS ?= -n 2

# The lower bounds in pyproject.toml. Use Python 3.11: some of them have no wheels for 3.13.
test-lowest: RESOLUTION := --resolution lowest-direct
# The pinned libraries on another interpreter: make test-python PYTHON=python3.13
test-python: RESOLUTION := -c constraints.txt

test-lowest test-python: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv/$@
	$(BIN)/uv pip install --quiet --python .venv/$@/bin/python $(RESOLUTION) -e '.[dev,dvc,cluster,peers]'
	LEAFFIT_CACHE="$(CURDIR)/.venv/$@/cache" .venv/$@/bin/pytest $(PYTEST_ARGS)
