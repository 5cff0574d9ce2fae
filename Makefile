# Every target sets up what it needs, under .cache/, and says what it installs.

PYTHON ?= python3
VENV := .cache/venv
WITH_TOOLS := checkout="$(CURDIR)"; . tests/lab/env.sh;
SCENARIOS := $(notdir $(wildcard molecule/*))

.PHONY: demo test check lint types unit integration molecule lab tools format docs clean

demo: tools
	@if tests/lab/prepare host; then tests/lab/run python -m demo; else $(WITH_TOOLS) python -m demo --plan-only; fi

test: check integration molecule

check: lint types unit

lint: tools
	$(WITH_TOOLS) ruff check . && ruff format --check . && ansible-lint --offline

types: tools
	$(WITH_TOOLS) cd .cache/collections && mypy --config-file ../../pyproject.toml --cache-dir ../mypy \
		-p ansible_collections.day0.network.plugins

unit: tools
	$(WITH_TOOLS) pytest -q tests/unit

# Two sandboxes side by side, since these tests mostly wait.
integration: lab
	$(MAKE) --no-print-directory --jobs=2 --output-sync=target integration-cloud integration-hosts

integration-cloud:
	tests/lab/run pytest -q tests/contract tests/servers tests/playbooks -m cloud

integration-hosts:
	tests/lab/run pytest -q tests/contract tests/servers tests/playbooks -m "not cloud"

molecule: lab
	for scenario in $(SCENARIOS); do tests/lab/run molecule test --scenario-name $$scenario || exit 1; done

lab: tools
	@tests/lab/prepare host cloud vcenter

tools: $(VENV)/ready

$(VENV)/ready: tests/requirements.txt
	@tests/lab/make-venv "$(PYTHON)" $(VENV)
	@mkdir -p .cache/collections/ansible_collections/day0
	@ln -sfn ../../../.. .cache/collections/ansible_collections/day0/network
	@touch $@

format: tools
	$(WITH_TOOLS) ruff format . && ruff check --fix .

docs: tools
	$(WITH_TOOLS) python -m generated

clean:
	rm -rf .cache 2>/dev/null || sudo rm -rf .cache
