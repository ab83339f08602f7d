# On Windows, run make from Git Bash or MSYS2: the recipes need a POSIX shell.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
EXE := .exe
else
PYTHON ?= python3
BIN := .venv/bin
endif
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint bench models check-install check-image pins

run: .venv/runtime-installed  ## Serve the calculator; pass options as ARGS="--port 9000"
	$(BIN)/ovarisk serve $(ARGS)

test: .venv/tools-installed
	@[ -n "$$OVARISK_BROWSER" ] || command -v chromium >/dev/null || $(BIN)/playwright install chromium \
		|| echo "Chromium is not on PATH and could not be installed: the summary lists the browser tests that are skipped."
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/tools-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/tools-installed .venv/mlserver/installed  ## Needs Linux, two cores and wrk
	$(BIN)/python -m benchmarks $(ARGS)

models: .venv/runtime-installed
	$(BIN)/ovarisk reconstruct -o models

check-install: .venv/tools-installed
	$(BIN)/python -m scripts.check_install

check-image: .venv/tools-installed  ## Needs root, buildah and debootstrap
	scripts/check_image.sh

pins:  ## Needs uv
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt $(ARGS)
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml \
		--extra dask --group dev --constraint requirements.txt -o requirements-dev.txt $(ARGS)

$(BIN)/pip$(EXE):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ovarisk needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/runtime-installed: requirements.txt pyproject.toml | $(BIN)/pip$(EXE)
	$(PIP) --requirement requirements.txt --editable .
	@touch $@

.venv/tools-installed: requirements-dev.txt .venv/runtime-installed
	$(PIP) --requirement requirements-dev.txt
	@touch $@

# The serving peer needs older libraries than ovarisk's, so it has an environment of its own.
.venv/mlserver/installed: benchmarks/mlserver-requirements.txt | $(BIN)/pip$(EXE)
	$(PYTHON) -m venv .venv/mlserver
	.venv/mlserver/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
