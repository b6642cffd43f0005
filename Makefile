# Every target builds what it needs: a fresh clone takes only Python 3.11+, git and make.

PYTHON ?= $(shell for python in python3 python3.15 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
PREFIX ?= $(HOME)/.local
INSTALLED = $(PREFIX)/share/jade-mcp/venv
JADE_HOSTS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jade-hosts
JADE_WINE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jade-wine
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
NEED_PYTHON = @test -n "$(PYTHON)" || { echo "Jade needs Python 3.11 or newer: make PYTHON=/path/to/python3" >&2; exit 1; }

# Named after the dependencies and this folder, so that only a change in one of them installs again.
READY := .venv/ready-$(shell { sed -n '/^dependencies/,/^.project.scripts/p' pyproject.toml; cat constraints.txt; pwd; } \
	| cksum | cut -d' ' -f1)

.PHONY: help venv demo test lint generate install uninstall bundle test-hosts test-packaging

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1	\2/p' Makefile | expand -t 18

venv: $(READY) ## Build .venv

$(READY):
	$(NEED_PYTHON)
	@echo "Installing Jade and its development tools in .venv"
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv .venv
	@$(BIN)/python $(PIP_INSTALL) --editable '.[agent,dev,judge,languages]'
	@$(BIN)/python -m compileall -q src
	@rm -f .venv/ready-*
	@touch $@

demo: $(READY) ## Watch Jade fix a bug in a small project
	@$(BIN)/jade-mcp demo
	@command -v jade-mcp >/dev/null || echo "To get the jade-mcp command first: make install"

test: $(READY) ## Run the tests
	@$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest -q -n 2

lint: $(READY) ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports

generate: $(READY) ## Rewrite the tool catalog, the plugins and the generated docs
	$(BIN)/python scripts/plugins.py
	$(BIN)/python -m jade_mcp.tools.generate
	UPDATE_DOCS=1 $(BIN)/python -m pytest -q tests/cli/test_docs.py -k examples

install: ## Install jade-mcp in PREFIX/bin (~/.local/bin), independent of this clone
	$(NEED_PYTHON)
	@echo "Installing Jade in $(INSTALLED)"
	@"$(INSTALLED)/bin/python" -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv "$(INSTALLED)"
	@"$(INSTALLED)/bin/python" $(PIP_INSTALL) '.$(if $(EXTRAS),[$(EXTRAS)])'
	@mkdir -p "$(PREFIX)/bin"
	@ln -sf "$$(cd "$(INSTALLED)" && pwd)/bin/jade-mcp" "$(PREFIX)/bin/jade-mcp"
	@echo "Installed $(PREFIX)/bin/jade-mcp"
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo 'Put it on your PATH: export PATH="$(PREFIX)/bin:$$PATH"';; esac

uninstall: ## Remove what install made
	rm -rf "$(INSTALLED)" "$(PREFIX)/bin/jade-mcp"

bundle: $(READY) ## Pack dist/jade.mcpb for Claude Desktop (needs Node)
	$(BIN)/python scripts/bundle.py

test-hosts: $(READY) ## Drive five real agent hosts, or those in HOSTS, with a scripted model (Linux)
	scripts/install-hosts "$(JADE_HOSTS)" $(HOSTS)
	JADE_HOSTS="$(JADE_HOSTS)" $(BIN)/python -m pytest -q -n 2 -k '$(subst $() , or ,$(strip $(HOSTS)))' -m hosts tests/hosts

test-packaging: $(READY) ## Install Jade with pipx, uv and make install, and run its demo
	$(BIN)/python -m pytest -q -n 2 -m packaging tests/packaging

.PHONY: test-wine
# Under Wine, Python cannot start if its output is a file, so it gets a pipe.
test-wine: private SHELL := bash -o pipefail
test-wine: $(READY) ## Run Jade on Windows' Python under Wine (Debian or Ubuntu, x86-64)
	PYTHON="$(CURDIR)/$(BIN)/python" scripts/install-wine "$(JADE_WINE)"
	LC_ALL=C.UTF-8 PYTHONDONTWRITEBYTECODE= WINEPREFIX="$(JADE_WINE)/prefix" WINEDEBUG=-all JADE_TEST_GIT="Z:$(JADE_WINE)/git" \
		wine "$(JADE_WINE)/python/python.exe" -m pytest -q -p no:cacheprovider \
		tests/windows tests/workspace/test_spelling.py tests/platform/test_watchers.py </dev/null 2>&1 | cat

.PHONY: toolchains conformance
toolchains conformance: export JADE_TOOLCHAINS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jade-toolchains
toolchains: $(READY)
	PYTHON="$(CURDIR)/$(BIN)/python" scripts/install-toolchains

conformance: toolchains ## Install real servers, runners and debuggers, and test against them (Linux)
	PATH="$$JADE_TOOLCHAINS/bin:$$PATH" $(BIN)/python -m pytest -q -n 2 --dist loadfile -m conformance

.PHONY: bench
bench: $(READY) ## Measure speed, scale and tokens (Linux; needs rg; ROWS=groups picks speed's; SERENA=yes adds that peer)
	@$(BIN)/python -m compileall -q src
	@status=0; for run in "speed $(ROWS) $(if $(SERENA),--serena $(filter-out yes,$(SERENA)))" $(if $(ROWS),,scale watchers tokens); do \
		$(BIN)/python -m benchmarks.$$run || status=1; done; exit $$status
