# orjson and PyStemmer have no builds for Python 3.15 yet.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
# Without cached bytecode each start takes several times longer.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run test lint bench

install: .venv/installed

run: .venv/installed
	$(BIN)/willow serve $(ARGS)

test: .venv/installed-test
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

bench: .venv/installed-test
	$(BIN)/python -m benchmarks $(ARGS)

.venv/made: .python-version
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/installed: requirements.txt pyproject.toml .venv/made
	$(BIN)/pip install --quiet -r requirements.txt -e .
	$(BIN)/python -m compileall -q willow agents meetings triggers web operations
	@touch $@

.venv/installed-%: requirements-%.txt .venv/installed
	$(BIN)/pip install --quiet -r $<
	@touch $@
