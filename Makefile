# Each target makes .venv and installs what it needs.
VERSION := 3.14
ifeq ($(OS),Windows_NT)
PYTHON ?= py -$(VERSION)
BIN := .venv/Scripts
else
PYTHON ?= python$(VERSION)
BIN := .venv/bin
endif

.PHONY: demo test lint docs benchmark

demo: .venv/.user
	$(BIN)/surgeme demo

test: .venv/.dev
	$(BIN)/python -m pytest -n auto --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/python docs/generate.py

benchmark: .venv/.dev
	$(BIN)/python benchmarks/run.py

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.user: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -e .
	$(BIN)/python -m compileall -q src
	@echo installed > $@

.venv/.dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	$(BIN)/python -m compileall -q src
	@echo installed > $@
