PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Python compiles what it imports, which is a small part of what is installed.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check -c constraints.txt

# Or each of the many processes that the tests start would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run stack test lint benchmark wheel lock

# Serve the site with the demo arena. Pass options as in: make run ARGS="--port 9000"
run: $(VENV)/.run
	@exec $(BIN)/pairena serve --demo $(ARGS)

# The same on PostgreSQL and Redis, with two web processes and a worker.
stack: $(VENV)/.run
	@exec $(BIN)/pairena stack --demo $(ARGS)

test: $(VENV)/.local
	@$(BIN)/python -m tests.browser.chromium
	@$(BIN)/python -m tests.real_model
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.local
	$(BIN)/python -m benchmarks.$(or $(NAME),live_arena) $(ARGS)

wheel: $(VENV)/.dev
	$(BIN)/python -m build --wheel

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		requirements.txt requirements-local.txt requirements-dev.txt -o constraints.txt

$(VENV)/.run: pyproject.toml requirements.txt constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Pairena needs Python 3.11 or newer. Name one, as in: make run PYTHON=python3.12")'
	@echo "Installing Pairena into $(VENV); this takes a minute, once."
	@$(PYTHON) -m venv $(VENV)
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.run requirements-dev.txt
	@echo "Installing the test tools."
	@$(INSTALL) -r requirements-dev.txt
	@touch $@

$(VENV)/.local: $(VENV)/.dev requirements-local.txt
	@echo "Installing PyTorch."
	@$(INSTALL) -r requirements-local.txt
	@touch $@
