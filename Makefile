PYTHON ?= python3
BIN := .venv/bin
PACKAGES := ledger projections commands profiles
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check -c .ci/requirements.txt
PINS := pyproject.toml .ci/requirements.txt

# Tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
# kya notes heads and outlines there, and no target may write in the real home.
export XDG_STATE_HOME := $(CURDIR)/build/state
export XDG_CACHE_HOME := $(CURDIR)/build/cache

.PHONY: test lint types install demo docs bench simulate torture try-model versions wheel

test: lint types
	$(BIN)/pytest -n auto --dist worksteal $(if $(ALL),,-m "not thorough")

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# The folders install under one namespace, so mypy is shown them that way.
types: .venv/with-dev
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

docs: .venv/with-dev
	$(BIN)/python -m tests.docs.reference

bench: .venv/with-dev .venv/with-dev-bench
	$(BIN)/python -m tests.benchmarks.speed $(FLAGS)

simulate: .venv/with-dev
	$(BIN)/python -m tests.benchmarks.pooled_rule $(FLAGS)

torture: .venv/with-dev .venv/with-dev-torture
	KYA_TORTURE=full $(BIN)/pytest -n auto tests/torture $(addprefix tests/projections/verdict/,test_properties.py pooled)
	$(BIN)/python -m tests.torture.mutation

# Downloads a model, so it is no part of `make test`.
try-model: .venv/with-dev
	$(BIN)/python tests/benchmarks/real_model.py $(FLAGS)

# The lowest versions that pyproject.toml allows, then the newest Python. It needs micromamba.
versions: .venv/with-dev
	.ci/versions lowest
	.ci/versions newest

# The same commit gives the same bytes: it builds what is committed, and dates it by the commit.
wheel: install
	rm -rf build/wheel && mkdir -p build/wheel
	umask 022 && git -c tar.umask=022 archive HEAD | tar -x -C build/wheel && \
	SOURCE_DATE_EPOCH=$$(git log -1 --format=%ct) $(BIN)/pip wheel --quiet --disable-pip-version-check --no-deps -w dist ./build/wheel

install: .venv/installed

.venv/installed: $(PINS)
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	@touch $@

.venv/with-%: .venv/installed
	$(INSTALL) -e '.[$*]'
	@touch $@
