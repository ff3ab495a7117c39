PYTHON ?= python3
PIP = .venv/bin/python -m pip install --quiet

# make table RECORDS=results/demo/pack NAME=selection_accuracy, or NAME=mine SQL=mine.sql
RECORDS ?= results/demo/pack
NAME ?= selection_accuracy

# Those of the docs, each as a published pack and one of its figures.
PICTURES = estimators/task_menu_size tasks/task_costs dining/cross_play demo/dining_episode

CUDA = 13
VLLM = $(shell sed -n 's/^vllm==//p' requirements/gpu.txt)
VLLM_CUDA_12 = https://github.com/vllm-project/vllm/releases/download/v$(VLLM)/vllm-$(VLLM)+cu129-cp38-abi3-manylinux_2_28_$(shell uname -m).whl
GPU_13 = --constraint requirements/gpu.txt
# Both builds have the same version, and some of NVIDIA's packages for each write the same files.
GPU_12 = --constraint .venv/any-cuda.txt --torch-backend cu129 --reinstall "$(VLLM_CUDA_12)"
CHECKED_PYTHON = $(or $(if $(filter file,$(origin PYTHON)),$(wildcard .venv/bin/python)),$(PYTHON))

.PHONY: run test test-all test-slow lint gpu gpu-check table figure benchmark docs versions

run: .venv/.installed  ## Run the demo, with one line for each job. ARGS go to snakemake.
	@FULLGROUP_BRIEF=1 .venv/bin/snakemake $(ARGS)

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

gpu: .venv/bin/python  ## Set .venv up for GPU nodes, with vLLM. CUDA=12 is for drivers before R580.
	$(if $(GPU_$(CUDA)),,$(error CUDA is 12 or 13, not "$(CUDA)"))
	$(PIP) --constraint requirements/lock.txt uv
	grep -Ev '^(cuda-|nvidia-|nccl|torchcodec)' requirements/gpu.txt > .venv/any-cuda.txt
	.venv/bin/uv pip install --python .venv/bin/python --compile-bytecode $(GPU_$(CUDA)) --editable ".[vllm]"
	touch .venv/.installed

gpu-check:  ## Check this machine's GPU, from the source tree. Installs nothing.
	PYTHONPATH=src$${PYTHONPATH:+:$$PYTHONPATH} $(CHECKED_PYTHON) -m fullgroup.gpu_check $(ARGS)

table figure: .venv-analysis/.installed  ## Build one of these from a pack, without torch.
	.venv-analysis/bin/snakemake "$@_$(NAME)" --config records="$(RECORDS)" $(if $(SQL),tables='{"$(NAME)": "$(SQL)"}')

benchmark: .venv/.installed
	.venv/bin/python benchmarks/speed.py $(ARGS)

docs: .venv/.installed  ## Write the config's reference and schema, the list of tables, and the pictures.
	.venv/bin/python -m fullgroup.config.reference
	.venv/bin/python -m fullgroup.analysis.reference
	set -e; for picture in $(PICTURES); do \
	  pack=$${picture%/*} name=$${picture#*/}; \
	  .venv/bin/snakemake figure_$$name --quiet all --config records=published/$$pack; \
	  cp results/$$pack-records/figures/$$name.png docs/; \
	done

versions: .venv/.installed  ## Write code.lock, and the golden results of parts whose version was raised.
	.venv/bin/python -m fullgroup.store.versions.lock
	.venv/bin/python tests/golden/update.py

.venv/bin/python .venv-analysis/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fullgroup needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@:/bin/python=)

.venv/.installed: pyproject.toml requirements/lock.txt | .venv/bin/python
	$(PIP) --constraint requirements/lock.txt --editable .
	touch $@

.venv/.dev: pyproject.toml requirements/lock.txt | .venv/bin/python
	$(PIP) --constraint requirements/lock.txt --editable ".[dev]"
	touch .venv/.installed $@

.venv-analysis/.installed: pyproject.toml requirements/lock.txt requirements/analysis.txt | .venv-analysis/bin/python
	.venv-analysis/bin/python -m pip install --quiet --constraint requirements/lock.txt --requirement requirements/analysis.txt
	.venv-analysis/bin/python -m pip install --quiet --no-deps --editable .
	touch $@
