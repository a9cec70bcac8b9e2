PYTHON ?= python3
BIN := .venv/bin
PACKAGES := ledger projections commands profiles

.PHONY: test lint types install demo docs

test: lint types
	$(BIN)/pytest -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# The folders install under one namespace, so mypy is shown them that way.
types: install
	@mkdir -p build/types/kya
	@for name in $(PACKAGES); do ln -sfn ../../../$$name build/types/kya/$$name; done
	MYPYPATH=build/types $(BIN)/mypy -p kya

install: .venv/installed

.venv/installed: pyproject.toml .ci/requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r .ci/requirements.txt -e .
	@touch $@
