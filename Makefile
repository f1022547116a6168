PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --config-settings editable_mode=strict --editable
LAYERS := api automata formal proofs empirical cli

# A strict editable install links each file, so it is redone when the list of files changes.
SOURCES := $(shell find $(LAYERS) -type f -not -path '*/__pycache__/*' -not -path '*/.lake/*' | sort | cksum | cut -d' ' -f1)
INSTALLED := .venv/installed-$(SOURCES)

.PHONY: install verify mutants prove test lint bench notebooks paper api torch experiments

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(INSTALL) '.[dev]'
	rm -f .venv/installed-*
	touch $@

verify: install
	$(BIN)/onps verify

mutants: install
	$(BIN)/python -m mutation

# The first line installs the pinned Lean, unless it is there already.
prove: install
	$(BIN)/python -m onps.proofs.kernel
	$(BIN)/onps verify --kernel

# Collecting doctests imports every module, and one of them needs torch.
WITHOUT_TORCH = $(if $(wildcard $(BIN)/torchrun),,--ignore-glob='*/predictors/networks.py')

test: install
	$(BIN)/pytest -q -n auto tests $(WITHOUT_TORCH) --doctest-modules --pyargs onps

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Those two variables pin NumPy to a slower BLAS kernel, which would flatter us.
bench: install
	$(INSTALL) '.[bench]'
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(SUITES)

notebooks: torch
	$(BIN)/python -m paper.notebooks

paper: torch
	$(BIN)/python -m paper

# The public modules are those that the manual lists.
api: install
	$(BIN)/pdoc --output-directory build/api $$(sed -n 's/^| `\(onps[a-z.]*\)`.*/\1/p' docs/api.md)

# The neural baselines are large, so their tests skip until this has been run.
torch: install
	$(INSTALL) '.[torch]'

# Replays the published study. A stopped run resumes from paper/study/cache.
experiments: torch
	$(if $(and $(LITBANK),$(GUM)),,$(error give LITBANK=FOLDER and GUM=FOLDER; see docs/study.md))
	$(BIN)/onps study run paper/study --final -o build/study-$$(date +%s).json \
	  --data "litbank=$(LITBANK)/coref/tsv" --data "litbank-raw=$(LITBANK)/coref/tsv" \
	  --data "gum=$(GUM)/dep" --data "gum-trees=$(GUM)/const" \
	  --data "python=$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
