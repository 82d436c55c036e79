PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test
BIN := $(VENV)/bin
SOURCES := $(shell find pipeline annotators descriptors evaluation app -type f -not -path '*/__pycache__/*' | sort)
# The install is a tree of links to the sources, so it is made again when a file comes or goes.
STAMP := $(VENV)/installed-$(shell echo $(EXTRAS) $(SOURCES) | cksum | cut -d' ' -f1)

.PHONY: demo install test lint models

demo: install
	$(BIN)/casline run examples/texts -o out
	echo "The old ferry isn't leaving today." | $(BIN)/casline run

install: $(STAMP)

$(STAMP): pyproject.toml
	test -d $(VENV) || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[$(EXTRAS)]' --config-settings editable_mode=strict
	$(BIN)/python -m compileall -q build/__editable__*
	rm -f $(VENV)/installed-*
	touch $@

test: install
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

models: install
	$(BIN)/python benchmarks/build_models.py "$(CASLINE_TEST_DATA)"
