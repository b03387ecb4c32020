# CleverCSV and openTSNE have no wheels for 3.15 yet, where pip needs a C++ compiler for them.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test sweep bench lock

run: .venv/installed
	.venv/bin/dvc repro

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/pytest -n 2 --dist worksteal

# For three short runs, DVC's queue would wait longer than it works.
sweep: .venv/installed
	printf '%s\n' 0 1 100 | xargs -P3 -I{} .venv/bin/dvc --wait-for-lock exp run --temp -S train.lambda={} >/dev/null
	.venv/bin/logitlab rank

bench: .venv/installed
	test -d .venv-bench || .venv/bin/uv venv --python .venv/bin/python .venv-bench
	.venv/bin/uv pip install -q --python .venv-bench -r benchmarks/requirements.txt
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE .venv/bin/python -m benchmarks $(ONLY)

lock: .venv/installed
	echo '-e .[dask,dev]' | .venv/bin/uv pip compile - --universal --upgrade \
		--no-annotate --custom-compile-command 'make lock' -q -o requirements.txt

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("Use Python 3.14 or later: make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -q $$(grep '^uv==' requirements.txt)
	.venv/bin/uv pip install -q --python .venv --compile-bytecode -r requirements.txt
	touch $@
