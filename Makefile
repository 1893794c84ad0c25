PYTHON ?= $(if $(shell command -v python3.11),python3.11,python3)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALLED := $(VENV)/.installed
NODE_MODULES := vscode-extension/node_modules/.package-lock.json

.PHONY: demo setup test lint dist wheel vsix test-editor screenshots test-dist test-other-editors test-gpu

# Check, preview and build a kernel from examples/.
demo: $(INSTALLED)
	@PATH="$(BIN):$$PATH" sh examples/demo.sh

# All that the other targets take from PyPI and npm.
setup: $(INSTALLED) $(NODE_MODULES)

test: $(INSTALLED)
	"$(BIN)/pytest" --numprocesses=auto --maxprocesses=8 --dist=worksteal $(PYTEST_FLAGS)

# Try a GPU, and write build/gpu-report.txt. It installs nothing. GPU_FLAGS=--device=cpu rehearses it.
test-gpu:
	PYTHONPATH="$(CURDIR):$(CURDIR)/server:$$PYTHONPATH" "$(or $(wildcard $(BIN)/python),$(PYTHON))" -m tools.gpu_report $(GPU_FLAGS)

lint: $(INSTALLED) $(NODE_MODULES)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	npm --prefix vscode-extension run lint

# The wheel, the source distribution and the extension, in dist/.
dist: wheel vsix

# The wheel is built from the source distribution, so that is tried too.
wheel: $(INSTALLED)
	rm -f dist/omp_lsp-*
	"$(BIN)/python" -m build --quiet --no-isolation --outdir dist

# The extension bundles the wheel.
vsix: wheel $(NODE_MODULES)
	npm --prefix vscode-extension run package

# Drive the packaged extension in real VS Code. See docs/vscode.md for what it needs.
test-editor: $(INSTALLED) vsix
	PATH="$(BIN):$$PATH" npm --prefix vscode-extension run test

# Take the pictures in docs/images again, in the same editor.
screenshots: $(INSTALLED) vsix
	PATH="$(BIN):$$PATH" npm --prefix vscode-extension run screenshots

# Drive Neovim, Helix and Emacs. See docs/other-editors.md.
test-other-editors: $(INSTALLED)
	"$(BIN)/pytest" tests/editors $(PYTEST_FLAGS)

# Install the wheel into an empty environment, also for each of OTHER_PYTHONS, and try the pre-commit hook.
test-dist: dist
	"$(BIN)/pytest" tests/packaging $(PYTEST_FLAGS)

$(INSTALLED): pyproject.toml
	@echo "Installing omp-lsp into $(VENV); the first time takes a minute or two."
	@test -x "$(BIN)/pip" || $(PYTHON) -m venv "$(VENV)"
	@"$(BIN)/pip" install --quiet --disable-pip-version-check --editable '.[dev,mpi]'
	@"$(BIN)/pip" install --quiet --disable-pip-version-check --editable '.[cuda]' 2>"$(VENV)/cuda.log" || \
	  echo "NVIDIA's tools did not install (see $(VENV)/cuda.log). Builds still write PTX, but no cubin."
	@touch "$@"

$(NODE_MODULES): vscode-extension/package-lock.json
	npm --prefix vscode-extension ci --no-audit --no-fund
