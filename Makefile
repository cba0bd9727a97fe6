PYTHON ?= python3
# More workers than cores, as stories spend part of their time waiting.
PYTEST = $(BIN)/pytest -q --dist worksteal -n $(shell $(PYTHON) -c "import os; print(min(os.cpu_count() + 1, 8))")
# Without bytecode, each process that a test starts compiles everything again.
unexport PYTHONDONTWRITEBYTECODE
BIN := .venv/bin
INSTALLED := .venv/.installed
EMULATOR := .cache/emulator/node_modules/emulate
TRAFFIC := $(CURDIR)/.cache/traffic
# What the targets that run the stories again choose from.
STORIES ?= tests/stories tests/sandbox
MARKS ?= not slow

.PHONY: demo test run lint conformance test-postgres test-singly test-long test-slow agent-test chaos simulation bench lock

demo: $(INSTALLED) ## Two tasks' stories, against the sandbox
	@$(BIN)/checkpoint demo

test: $(INSTALLED) ## The tests. Those that need PostgreSQL are skipped, visibly, without it
	$(PYTEST)

run: $(INSTALLED) ## The bot, for real
	@$(BIN)/checkpoint serve

lint: $(INSTALLED) ## Style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

conformance: $(INSTALLED) ## The tests' traffic, against GitHub's OpenAPI description. Needs npm
	rm -rf "$(TRAFFIC)"
	CONFORMANCE_LOG="$(TRAFFIC)" $(PYTEST) -m '$(MARKS)' $(STORIES)
	$(BIN)/python -m tests.conformance "$(TRAFFIC)"

test-postgres: $(INSTALLED) ## Every story again, on PostgreSQL
	TEST_DATABASE=postgres $(PYTEST) -m '$(MARKS)' $(STORIES)

test-singly: $(INSTALLED) ## Every story again, with the bot finishing each delivery before the next is sent
	TEST_SINGLY=1 $(PYTEST) -m '$(MARKS)' $(STORIES)

test-long: $(INSTALLED) ## The stories that `make test` leaves out
	$(PYTEST) -m long

test-slow: $(INSTALLED) $(EMULATOR) ## Chromium, installing from a wheel, random play, short kill tests, and an independent emulator. Needs npm
	$(PYTEST) -m slow

# The emulator needs Node 24, which Debian lacks. Its `latest` is an unrelated package.
$(EMULATOR):
	if command -v micromamba >/dev/null; then micromamba create -q -y -p "$(CURDIR)/.cache/node" -c conda-forge nodejs=24; \
	else npm install --silent --no-package-lock --prefix .cache/node node@24; fi
	npm install --silent --no-package-lock --prefix .cache/emulator emulate@0.12.2

agent-test: $(INSTALLED) ## The hook and MCP, with the real Copilot CLI and Claude Code, and a scripted model. Needs npm
	npm install --silent --no-package-lock --prefix .cache/copilot @github/copilot@1.0.102
	npm install --silent --no-package-lock --prefix .cache/claude @anthropic-ai/claude-code@2.1.358
	$(BIN)/pytest -q -m agent tests/real_agent

chaos: $(INSTALLED) ## 200 kills of a real server, compared with an uninterrupted run
	$(BIN)/python -m tests.chaos --kills 200

simulation: $(INSTALLED) ## 10,000 seeded runs of outages, lost deliveries, exhausted quota and restarts
	$(BIN)/python -m tests.simulation --runs 10000

bench: $(INSTALLED) ## Speed, quota and memory, beside a minimal Probot app. Needs Linux and npm
	$(BIN)/python -m tests.bench

COMPILE := uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --extra postgres pyproject.toml
lock: ## Pin the dependencies again. Needs uv
	$(COMPILE) -o requirements.lock
	$(COMPILE) --extra dev -c requirements.lock -o requirements-dev.lock

$(INSTALLED): pyproject.toml requirements-dev.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Checkpoint needs Python 3.11 or newer. Name one with PYTHON=...")'
	@echo "Installing into .venv"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install -q -r requirements-dev.lock
	@$(BIN)/pip install -q --no-deps -e .
	@touch $@
