PYTHON ?= python3
PIP = .venv/bin/python -m pip install --quiet

# make table RECORDS=results/demo/pack NAME=selection_accuracy
RECORDS ?= results/demo/pack
NAME ?= selection_accuracy

.PHONY: run test test-all test-slow lint gpu gpu-check table figure benchmark docs

run: .venv/.installed  ## Run the demo. ARGS go to snakemake.
	.venv/bin/snakemake $(ARGS)

test: .venv/.dev  ## The tests that take seconds each.
	.venv/bin/pytest -n 2 --dist loadfile -m "not slow" $(ARGS)

test-all: test test-slow

test-slow: .venv/.dev  ## SLURM, vLLM, packaging and the papers' config.
	.venv/bin/pytest -n 2 --dist loadfile -m slow $(ARGS)

lint: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/snakefmt --check Snakefile workflow
	.venv/bin/lint-imports

gpu: .venv/bin/python  ## Set .venv up for GPU nodes, with vLLM.
	$(PIP) --constraint requirements/gpu.txt --editable ".[vllm]"
	touch .venv/.installed

gpu-check:  ## Check this machine's GPU, from the source tree. Installs nothing.
	PYTHONPATH=src $(or $(wildcard .venv/bin/python),$(PYTHON)) -m fullgroup.gpu_check $(ARGS)

table figure: .venv-analysis/.installed  ## Build one of these from a pack, without torch.
	.venv-analysis/bin/snakemake "$@_$(NAME)" --config records="$(RECORDS)"

benchmark: .venv/.installed
	.venv/bin/python benchmarks/speed.py $(ARGS)

docs: .venv/.installed  ## Write the config reference and schema from the pydantic models.
	.venv/bin/python -m fullgroup.config.reference

.venv/bin/python .venv-analysis/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fullgroup needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@:/bin/python=)

.venv/.installed: requirements/lock.txt | .venv/bin/python
	$(PIP) --constraint requirements/lock.txt --editable .
	touch $@

.venv/.dev: requirements/lock.txt | .venv/bin/python
	$(PIP) --constraint requirements/lock.txt --editable ".[dev]"
	touch .venv/.installed $@

.venv-analysis/.installed: requirements/lock.txt requirements/analysis.txt | .venv-analysis/bin/python
	.venv-analysis/bin/python -m pip install --quiet --constraint requirements/lock.txt --requirement requirements/analysis.txt
	.venv-analysis/bin/python -m pip install --quiet --no-deps --editable .
	touch $@
