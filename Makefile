PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet

.PHONY: demo test lint install benchmark revision

demo: install
	$(BIN)/airrhouse demo

test: lint
	$(BIN)/pytest -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: install
	$(BIN)/python benchmarks/run.py $(ARGS)

# make revision NAME="what changed": writes a migration from the difference to warehouse/storage/schema.
revision: install
	$(BIN)/python -m airrhouse.migrations "$(NAME)"
	$(BIN)/ruff format --quiet migrations && $(BIN)/ruff check --quiet --fix migrations

# A strict editable install links each file, so it is redone to pick up new ones.
install: $(VENV)/.dependencies
	@$(PIP) install --no-deps --no-build-isolation --config-settings editable_mode=strict --editable .

$(VENV)/.dependencies: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) install --constraint constraints.txt --config-settings editable_mode=strict --editable ".[dev]"
	touch $@
