PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: certify test selftest lint docs docs-check bench

certify: $(VENV)/.installed
	$(BIN)/axon-conformance certify $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

selftest: $(VENV)/.installed-dev
	$(BIN)/axon-conformance selftest $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.installed
	$(BIN)/python -m conformance.cli.docs

docs-check: $(VENV)/.installed
	$(BIN)/python -m conformance.cli.docs --check

bench: $(VENV)/.installed
	$(BIN)/python -m benchmarks.speed $(ARGS)

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	$(BIN)/python -m compileall -q conformance
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
