PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CORE := $(wildcard gk_core/*/*.pyx gk_core/*/*.pxd gk_core/*/*.pxi gk_core/*/*.h)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: demo docs test lint sanitize fuzz lowest bench compare clean

demo: $(VENV)/built
	$(BIN)/gk demo

# Sphinx works on a copy, since docs/conf.py writes the pages of the API reference among the others.
docs: $(VENV)/extra-docs
	rm -rf build/docs && mkdir -p build/docs
	cp -r docs build/docs/source
	$(BIN)/python -m sphinx -q --fail-on-warning build/docs/source build/docs/html
	@echo "Open build/docs/html/index.html"

test: $(VENV)/extra-test
	$(BIN)/pytest -q

lint: $(VENV)/extra-lint $(VENV)/extra-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter-out %.h,$(CORE))
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds a checked copy beside the fast one, and tests that.
sanitize: $(VENV)/extra-test
	rm -rf build/sanitized && mkdir -p build/sanitized
	cp -r gk gk_core bench tests docs *.md pyproject.toml setup.py build/sanitized
	$(BIN)/python -m pip install -q Cython setuptools
	cd build/sanitized && GK_BOUNDS_CHECK=1 CFLAGS="$(SANITIZE)" LDFLAGS="$(SANITIZE)" \
		$(abspath $(BIN))/python setup.py -q build_ext --inplace --force
	cd build/sanitized && ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		$(abspath $(BIN))/python -m pytest -q --capture=sys $(TESTS)

fuzz: $(VENV)/extra-test
	$(BIN)/python -m bench.fuzz

# Tests with the lowest version of each library that pyproject.toml allows. uv can resolve those, and pip cannot.
lowest: | $(BIN)/python
	rm -rf build/lowest && mkdir -p build/lowest
	cp -r gk gk_core bench tests docs *.md pyproject.toml setup.py build/lowest
	$(BIN)/python -m pip install -q uv
	$(PYTHON) -m venv build/lowest/.venv
	cd build/lowest && $(abspath $(BIN))/uv pip install -q --resolution lowest-direct -e ".[test]"
	cd build/lowest && .venv/bin/pytest -q $(TESTS)

bench: $(VENV)/extra-bench
	$(BIN)/pytest -q -rfx bench

compare: $(VENV)/extra-bench
	$(BIN)/python -m bench.compare

clean:
	rm -rf $(VENV) build dist *.egg-info gk_core/*/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: pyproject.toml setup.py $(CORE) | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

# Installing ".[extra]" would compile gk_core once more for each extra.
$(VENV)/extra-%: pyproject.toml | $(VENV)/built
	$(BIN)/python -m pip install -q "gk-kernels[$*]"
	touch $@
