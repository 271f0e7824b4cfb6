PYTHON ?= python3
VENV ?= .venv
# `make test TESTS=` also runs the long tests.
TESTS ?= not long
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet
# Tests query a warehouse with the oldest DuckDB that should read one, and nothing else installed.
OLD_CLIENT := $(VENV)/duckdb-1.4

# Tests start many processes, which should not each compile the same modules.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest lint install benchmark revision dictionary figures

demo: install
	$(BIN)/airrhouse demo

test:
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

# Each worker has a core, so threads of the numerical libraries would only spin.
pytest: install $(OLD_CLIENT)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal -m "$(TESTS)"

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

# Writes docs/data-dictionary.md from the comments of an empty warehouse.
dictionary: install
	@folder=$$(mktemp -d) && export AIRRHOUSE_DB=$$folder/empty.duckdb && mkdir $$folder/nothing \
		&& $(BIN)/airrhouse ingest --quiet $$folder/nothing \
		&& $(BIN)/airrhouse tables --markdown > docs/data-dictionary.md && rm -r $$folder

# Draws the README's figures from a new demo.
figures: install
	@folder=$$(mktemp -d) && export AIRRHOUSE_DB=$$folder/demo.duckdb && mkdir -p docs/figures \
		&& $(BIN)/airrhouse demo --db $$AIRRHOUSE_DB > /dev/null \
		&& $(BIN)/airrhouse plot corrected --figure correction --output docs/figures/fingerprint.svg \
		&& $(BIN)/airrhouse plot disease --output docs/figures/forest.svg && rm -r $$folder

$(OLD_CLIENT): | $(VENV)/.dependencies
	$(PIP) install --no-warn-conflicts --target $@ "duckdb==1.4.5"

# A strict editable install links each file, so it is redone to pick up new ones.
install: $(VENV)/.dependencies
	@$(PIP) install --no-deps --no-build-isolation --config-settings editable_mode=strict --editable .

$(VENV)/.dependencies: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) install $(PIP_FLAGS) --constraint constraints.txt --config-settings editable_mode=strict --editable ".[dev]"
	touch $@
