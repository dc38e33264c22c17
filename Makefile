PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

# The sandbox is the one part that only Linux runs.
NOT_LINUX = --exclude arena/runner/backends/linux/ --follow-imports silent

# Without its bytecode, every `arena` command would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install dev test lint bench

# With npm, the site gets its own copy of what its browser pages load. Without, they use a CDN.
run: install
	@$(BIN)/arena publish --offline >/dev/null 2>&1 || true
	$(BIN)/arena tournament --game battle

install: $(VENV)/installed

dev: $(VENV)/installed-dev

test: dev
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder $(TESTS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 $(NOT_LINUX)
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin $(NOT_LINUX)
	$(BIN)/lint-imports

bench: install
	$(BIN)/python benchmarks/speed.py $(BENCH)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/installed

# Debian and Ubuntu leave ensurepip out of Python. There, any other pip can fill the environment.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Dice Arena needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv --without-pip $(VENV)
	@$(BIN)/python -m ensurepip --default-pip >/dev/null 2>&1 \
	  || $(PYTHON) -m pip --python $(BIN)/python install --quiet pip \
	  || { echo "This Python has neither ensurepip nor pip. Install one (apt install python3-venv)."; exit 1; }
