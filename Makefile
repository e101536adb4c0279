PYTHON ?= python3
BIN := .venv/bin
# setuptools remarks on every editable install like this one, and pip passes the remark on.
INSTALL := PYTHONWARNINGS="ignore:Editable installation" $(BIN)/pip install -q -c constraints.txt -e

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
	@$(INSTALL) ".[bench]"
	$(BIN)/python benchmarks/run.py $(ARGS)

screenshot: .venv/.dev
	$(BIN)/python docs/screenshot.py
	$(BIN)/qtui reproduce paper --force --plot docs/results.svg

$(BIN)/python:
	@echo "Making .venv with $(PYTHON)..."
	@$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing qtui into .venv. Later runs start at once."
	@$(INSTALL) .
	@$(BIN)/python -m compileall -q engine tui
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing qtui and its development tools into .venv..."
	@$(INSTALL) ".[dev]"
	@$(BIN)/python -m compileall -q engine tui
	@touch $@ .venv/.run
