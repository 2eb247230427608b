PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint benchmarks

demo: .venv/has-base  ## Train on MNIST, then read the example pictures
	$(BIN)/inkdigit train --out build/demo.safetensors --force
	$(BIN)/inkdigit read examples/digits --model build/demo.safetensors
	$(BIN)/inkdigit read examples/number.png examples/page.jpg
	$(BIN)/inkdigit read examples/table.jpg --annotate build/annotated

test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/has-peers  ## ARGS go to `python -m benchmarks`
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
