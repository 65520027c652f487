# Each target sets up what it needs. ARGS goes to the command: make test ARGS="-k attacks"
PYTHON ?= python3
VENV ?= .venv
VENV_PANDAS3 ?= .venv-pandas3

# Tests run a process per core, so the numeric libraries get one thread each.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 \
	$(<D)/bin/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

.PHONY: demo test test-pandas3 lint setup

demo: $(VENV)/.base
	$(VENV)/bin/shieldrec demo $(ARGS)

test: $(VENV)/.full
	$(PYTEST)

test-pandas3: $(VENV_PANDAS3)/.pandas3
	$(PYTEST)

lint: $(VENV)/.full
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

setup: $(VENV)/.full

$(VENV)/.base: WANTED = -e .
$(VENV)/.full: WANTED = -e ".[cornac,dask,dev,implicit,lenskit,lightgcn,social]"
# LensKit needs pandas 2, so it is left out here and its tests skip.
$(VENV_PANDAS3)/.pandas3: WANTED = -e ".[cornac,dask,dev,implicit,social]" "pandas>=3"

# --no-compile: most of the installed modules are never imported.
$(VENV)/.base $(VENV)/.full $(VENV_PANDAS3)/.pandas3: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile -c constraints.txt $(WANTED)
	touch $@
