PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test setup parser

run: setup
	$(BIN)/python train.py -m method=probe model=flan_t5_base scenario=intra_cross select=active n_internal=0,20

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# For the report's prompt-feature model.
parser: setup
	$(BIN)/python -m spacy download en_core_web_sm

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
