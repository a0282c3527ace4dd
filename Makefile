TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
TAPFLEET := $(TARGET_DIR)/debug/tapfleet

.PHONY: demo test lint cross-check generate test-local-model build

## Run an example on a real desktop application, and one on simulated phones.
demo:
	@scripts/install-packages.sh demo
	@$(MAKE) --no-print-directory build
	@scripts/demo.sh $(TAPFLEET)

## Run every test, on real servers and applications that the tests start themselves.
test:
	@scripts/install-packages.sh test
	appium=$$(scripts/install-appium.sh) && tools=$$(scripts/install-tools.sh) && \
		TAPFLEET_TEST_APPIUM=$$appium TAPFLEET_TEST_TOOLS=$$tools cargo test --locked --workspace --no-fail-fast

lint:
	@scripts/install-packages.sh lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings
	shellcheck --external-sources scripts/*.sh .ci/run
	tools=$$(scripts/install-tools.sh) && export RUFF_NO_CACHE=true && \
		$$tools/python/bin/ruff check && $$tools/python/bin/ruff format --check && $$tools/node_modules/.bin/biome ci

## Type-check the worker and its drivers for Windows and macOS.
cross-check:
	scripts/cross-check.sh

## Rewrite .sqlx and openapi.json, after a change to a query, a migration or a route.
generate:
	scripts/check-queries.sh
	@$(MAKE) --no-print-directory build
	$(TAPFLEET) openapi > openapi.json

## Give a goal to a real model on this machine's CPU. The first run downloads about 4 GB and compiles its server.
test-local-model:
	@scripts/install-packages.sh demo
	@$(MAKE) --no-print-directory build
	scripts/local-model-goal.sh $(TAPFLEET) "$$(scripts/local-model.sh)"

build:
	cargo build --locked --workspace
