PYTHON ?= python3
BIN := .venv/bin

.PHONY: install serve test test-networks check lock models benchmark

install: .venv/installed

.venv/installed: pyproject.toml requirements/dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements/dev.txt -e .
	$(BIN)/python -c "from gaborscope_service.app import warm_up; warm_up()"
	touch $@

serve: install
	$(BIN)/gaborscope serve

test: install
	$(BIN)/pytest -n 2

# torch is large, so only this target installs it. pip, unlike uv, reads the machine's pip settings,
# which can offer a CPU build in place of the CUDA one.
test-networks: install
	$(BIN)/python -m pip install --quiet --no-compile -c requirements/dev.txt torch==2.13.0 captum==0.9.0
	$(BIN)/pytest tests/training/test_networks.py

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

lock:
	$(COMPILE) pyproject.toml -o requirements/runtime.txt
	$(COMPILE) pyproject.toml --group dev -c requirements/runtime.txt -o requirements/dev.txt

models: install
	$(BIN)/python -m gaborscope_training.bundled

benchmark: install
	$(BIN)/uv pip install --quiet --python $(BIN)/python --group benchmark
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps soldet==1.0.0
	$(BIN)/python benchmarks/speed.py
