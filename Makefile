PYTHON ?= python3
BIN := .venv/bin

.PHONY: install dev test lint demo docs bench

install: .venv/.installed
dev: .venv/.dev

.venv/.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

test: dev
	$(BIN)/pytest --numprocesses 2

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: install
	PATH="$(CURDIR)/$(BIN):$$PATH" bash examples/demo.sh

docs: install
	$(BIN)/python docs/write_reference.py

# See docs/benchmarks.md for PEERS and PEERS_PYTHON.
bench: install
	$(BIN)/python benchmarks/run.py --peers $(PEERS) --peers-python $(PEERS_PYTHON) $(SUITES)
