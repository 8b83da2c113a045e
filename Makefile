# `make demo` runs a CUDA program, and ports and tunes a kernel. `make test` runs the tests, and `make lint` the checkers.
# Each first installs the Debian or Ubuntu packages that it lacks.

TARGET := $(or $(CARGO_TARGET_DIR),target)
SEPARATE := tests/consumers/rust benches/library
C_FOLDERS := benches crates examples kernels templates tests

.PHONY: demo test lint

demo:
	@scripts/install-packages.sh demo
	cargo build --release --locked -p kport -p ktune
	@mkdir -p $(TARGET)/demo
	$(TARGET)/release/kport run -O2 examples/matmul.cu
	$(TARGET)/release/kport cuda2cl kernels/blur.cu -o $(TARGET)/demo/blur.cl
	$(TARGET)/release/ktune search $(TARGET)/demo/blur.cl --db $(TARGET)/demo/ktune.db

test:
	@scripts/install-packages.sh test
	cargo test --workspace --locked --no-fail-fast

# scripts/unformatted.txt lists the C, C++, CUDA and OpenCL files that clang-format leaves alone. Add none.
lint: $(TARGET)/lint/bin/mypy
	@scripts/install-packages.sh lint
	cargo fmt --all --check
	for project in $(SEPARATE); do cargo fmt --check --manifest-path $$project/Cargo.toml || exit; done
	cargo clippy --workspace --all-targets --all-features --locked -- -D warnings
	find $(C_FOLDERS) -regex '.*\.\(c\|cl\|cpp\|cu\|cuh\|h\)' -not -path '*/target/*' \
		| grep -vFf scripts/unformatted.txt | xargs clang-format --dry-run -Werror
	$(TARGET)/lint/bin/ruff check --no-cache benches tests
	$(TARGET)/lint/bin/mypy --cache-dir $(TARGET)/lint/cache --ignore-missing-imports --disallow-untyped-defs benches

$(TARGET)/lint/bin/mypy:
	@scripts/install-packages.sh lint
	python3 -m venv $(TARGET)/lint
	$(TARGET)/lint/bin/pip install --quiet ruff mypy
