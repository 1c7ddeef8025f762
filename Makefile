PYTHON ?= python3
BIN := .venv/bin
# The arrays are small, and on a busy machine BLAS threads only wait for each other.
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: book test quick lint lab pdf sheets site bench clean new-venv

book: .venv/has-book
	$(BIN)/jupyter-book build . --warningiserror --keep-going

# The tests build the book themselves, so that the second core need not wait for it. A third worker
# uses the time in which the others wait for kernels and downloads.
test: lint
	$(BIN)/python -m book.browser --firefox
	$(BIN)/pytest --numprocesses 3

quick: lint
	$(BIN)/pytest --numprocesses 2 tests/unit helpers

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m book.cells
	$(BIN)/mypy

lab: .venv/has-lab book
	$(BIN)/python -m book.lab
	binder/start $(BIN)/jupyter-lab --ServerApp.root_dir=. lab/welcome.ipynb

pdf: .venv/has-dev book
	$(BIN)/python -m book.browser
	$(BIN)/python -m book.pdf

sheets: export BOOK_SEED := $(or $(SEED),$(BOOK_SEED))
sheets: .venv/has-dev
	$(BIN)/python -m book.browser
	$(BIN)/python -m book.sheets $(ONLY)

# What is published: the pages, the students' sheets for the public seed, and the PDF.
site:
	$(MAKE) sheets SEED= BOOK_SEED=
	$(MAKE) pdf

bench: .venv/has-bench book
	$(BIN)/python -m book.browser
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf _build

# The pinned packages have wheels for these versions only.
IS_SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))
VENV_WORKS := $(shell $(BIN)/python -c 'import pip; $(IS_SUPPORTED)' 2>/dev/null && echo yes)

.venv/pyvenv.cfg: $(if $(VENV_WORKS),,new-venv)
	@$(PYTHON) -c '$(IS_SUPPORTED)' || { \
	  echo "The book needs Python 3.11, 3.12, 3.13 or 3.14, and $(PYTHON) is none of them."; \
	  echo "Name one that is, as in: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; } >&2
	$(PYTHON) -m venv --clear .venv

.venv/has-book: requirements.txt pyproject.toml .venv/pyvenv.cfg
.venv/has-lab: binder/requirements.txt .venv/has-book
.venv/has-dev: requirements-dev.txt .venv/has-book
.venv/has-bench: benchmarks/requirements.txt .venv/has-dev
.venv/has-book .venv/has-lab .venv/has-dev .venv/has-bench:
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@
