PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint check bench screenshot

run: .venv/.run
	@$(BIN)/qtui $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -q -n auto $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint test

bench: .venv/.dev
	$(BIN)/pip install -q -c constraints.txt -e ".[bench]"
	$(BIN)/python benchmarks/run.py $(ARGS)

screenshot: .venv/.dev
	$(BIN)/python docs/screenshot.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e .
	$(BIN)/python -m compileall -q engine tui
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	$(BIN)/python -m compileall -q engine tui
	@touch $@ .venv/.run
