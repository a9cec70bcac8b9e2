PYTHON ?= python3
BIN := .venv/bin
PACKAGES := ledger projections commands profiles

.PHONY: test lint types install demo try-model docs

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

# The sample log holds failures and fixed dates, hence --pass-rate.
demo: install
	$(BIN)/kya demo
	@rm -rf build/demo
	@echo; echo "Now a real Inspect AI log."
	$(BIN)/kya init build/demo/ledger >/dev/null
	$(BIN)/kya import tests/samples/inspect-mixed.eval --agent support-bot --pass-rate 0.6 --ledger build/demo/ledger
	@$(BIN)/kya head --ledger build/demo/ledger >build/demo/head
	$(BIN)/kya export --out build/demo/evidence.jsonl --ledger build/demo/ledger
	$(BIN)/kya replay build/demo/head --ledger build/demo/evidence.jsonl

# Downloads a model, so it is no part of `make test`.
try-model: install
	$(BIN)/python tests/benchmarks/real_model.py $(FLAGS)

docs: install
	$(BIN)/python -m tests.docs.reference

install: .venv/installed

.venv/installed: pyproject.toml .ci/requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r .ci/requirements.txt -e .
	@touch $@
