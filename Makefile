PYTHON ?= python3
BIN = .venv/bin
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo tools test lint bench plugin

demo: .venv/.installed
	@$(BIN)/verifier demo

# Without these, the tests that need them are skipped.
tools: .tools/.installed

test: .venv/.installed-dev
	$(BIN)/python -m pytest --quiet --numprocesses auto --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.other_hosts
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.snapshot
	$(BIN)/python -m benchmarks.copies
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.prompt
	$(BIN)/python -m benchmarks.chaos
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.remote

# The plugin's hooks are generated from the code that `verifier init` uses.
plugin: .venv/.installed
	$(BIN)/python -c 'import json; from verifier.hosts.claude_code.hook_entries import entries; \
		print(json.dumps({"hooks": entries("plugin")}, indent=2))' > plugin/hooks/hooks.json

.tools/.installed: .ci/package.json
	mkdir -p .tools
	cp .ci/package.json .tools/
	cd .tools && npm install --silent --no-package-lock --no-audit --no-fund --legacy-peer-deps --ignore-scripts
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "verifier needs Python 3.11+: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/.installed
