PYTHON ?= python3
BIN := .venv/bin
LAYERS := automata formal proofs empirical cli

# A strict editable install links each file, so it is redone when the list of files changes.
SOURCES := $(shell find $(LAYERS) -type f -not -path '*/__pycache__/*' | sort | cksum | cut -d' ' -f1)
INSTALLED := .venv/installed-$(SOURCES)

.PHONY: install verify test lint bench notebooks paper api torch

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e '.[dev]' --config-settings editable_mode=strict
	rm -f .venv/installed-*
	touch $@

verify: install
	$(BIN)/onps verify

test: install
	$(BIN)/pytest -q -n auto tests --doctest-modules --pyargs $(addprefix onps.,$(LAYERS))

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Those two variables pin NumPy to a slower BLAS kernel, which would flatter us.
bench: install
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(SUITES)

notebooks: install
	$(BIN)/python -m paper.notebooks

paper: install
	$(BIN)/python -m paper

# The public modules are those that the manual lists.
api: install
	$(BIN)/pdoc --output-directory build/api $$(sed -n 's/^| `\(onps[a-z.]*\)`.*/\1/p' docs/api.md)

# The neural baselines are large, so their tests skip until this has been run.
torch: install
	$(BIN)/python -m pip install --quiet -e '.[torch]' --config-settings editable_mode=strict
