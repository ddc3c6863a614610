PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALLED := .venv/.installed
# The workflow's tests start Python many times, so bytecode must be cached.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder -q

.PHONY: demo test pytest test-fast lint format rule-graph benchmark check-slurm check-conda install

demo: $(INSTALLED)
	$(BIN)/snakemake --cores $(CORES) demo

# Side by side, because mypy would leave a core idle.
test: $(INSTALLED)
	$(MAKE) --no-print-directory --jobs 2 --keep-going lint pytest

pytest: $(INSTALLED)
	$(PYTEST)

# All but the tests that launch Snakemake.
test-fast: $(INSTALLED)
	$(PYTEST) --ignore tests/workflow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

format: $(INSTALLED)
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow/rules

# The manual's picture of the rules. It needs Graphviz.
rule-graph: $(INSTALLED)
	$(BIN)/snakemake paper --rulegraph dot | dot -Grankdir=LR -Tsvg -o docs/rules.svg

# DATA_DIR holds the real images and stored predictions; rows that need them say so if it is not given.
benchmark: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint envs/constraints.txt --editable '.[benchmarks]'
	$(BIN)/python -m benchmarks $(if $(DATA_DIR),--data-dir '$(DATA_DIR)')

# A small suite through a one-node Slurm, or in a conda environment. See docs/clusters.md.
check-slurm check-conda: check-%: $(INSTALLED)
	workflow/cluster/check_$*.sh

install: $(INSTALLED)

$(INSTALLED): pyproject.toml envs/constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint envs/constraints.txt --editable '.[pipeline,dev]'
	touch $@
