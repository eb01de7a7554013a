PINNED := python$(shell cat .python-version)
PYTHON ?= $(PINNED)
BIN := .venv/bin
INSTALLED := .venv/.installed
# At equal priority, one test's processes cannot starve another's low-priority workers.
PYTEST := nice -n 19 $(BIN)/pytest --numprocesses=2 --dist=loadfile
unexport PYTHONDONTWRITEBYTECODE # The tests start hundreds of processes.
export PATH := $(PATH):$(CURDIR)/.services/bin

.PHONY: demo test test-server faults lint bench evaluate screenshots constraints

demo: $(INSTALLED)
	exec $(BIN)/ddhlab serve --demo $(if $(PORT),--port $(PORT))

test: $(INSTALLED)
	$(PYTEST) --ignore=tests/server -m 'not slow'

test-server: $(INSTALLED)
	$(PYTEST) -m slow tests/browser tests/released tests/science tests/platform/test_growth.py \
		tests/platform/test_withdrawal_sweep.py
	DDHLAB_TEST_ON_POSTGRES=1 $(PYTEST) tests/platform tests/test_concurrent_readers.py \
		--ignore=tests/platform/test_growth.py --ignore=tests/platform/test_withdrawal_sweep.py
	$(PYTEST) --dist=load --numprocesses=3 tests/server -m 'short or not fault'

faults: $(INSTALLED)
	$(PYTEST) --dist=load -m fault

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m lint.blinding
	DDHLAB_DATA_DIR=.venv/lint $(BIN)/mypy
	DDHLAB_DATA_DIR=.venv/lint $(BIN)/python manage.py makemigrations --check --dry-run
	npx --yes --package typescript@7.1 tsc --project jsconfig.json

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.speed $(ONLY)

evaluate: $(INSTALLED)
	$(BIN)/python -m benchmarks.accuracy

screenshots: $(INSTALLED)
	$(BIN)/python -m docs.screenshots

constraints: $(INSTALLED)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/$(PINNED):
	$(PYTHON) -m venv --clear .venv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/$(PINNED)
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
