PYTHON ?= python3
BIN := .venv/bin
JOBS ?= 2

.PHONY: install demo test lint wheel typescript pins

install: .venv/with-demo

demo: .venv/with-demo
	@$(BIN)/mallows demo $(ARGS)

test: .venv/with-dev
	$(BIN)/python -m tests.helpers.compile_kernels
	$(BIN)/pytest --numprocesses $(JOBS) --dist worksteal $(ARGS)

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds the wheel, and tries it in a clean environment: with ARGS=--lowest, at the lower bounds.
wheel: .venv/with-dev
	rm -rf dist
	$(BIN)/python -m build --wheel
	$(BIN)/python -m tests.helpers.check_install dist/*.whl $(ARGS)

# Generates a client from the OpenAPI document, and compiles it. It needs npm.
typescript: .venv/with-dev
	$(BIN)/python -m tests.helpers.check_typescript

# Moves every pin to the newest release that each version of Python has.
pins: | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --extra dev --universal --python-version 3.11 \
		--upgrade --no-header --no-annotate --output-file constraints.txt

# An empty file records that an extra is installed.
.venv/with-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing mallows[$*] into .venv"
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[$*]'
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
