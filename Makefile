# Every target sets up what it needs, under .cache/, and says what it installs.

WITH_TOOLS := checkout="$(CURDIR)"; . tests/lab/env.sh;
PYTEST := tests/lab/run pytest -q
# As a user types it, with only the tools on PATH. A failed cleanup would leave the lab running.
MOLECULE = export PATH="$(CURDIR)/.cache/venv/bin:$$PATH" MOLECULE_EPHEMERAL_DIRECTORY="$(CURDIR)/.cache/molecule/$@"; \
	molecule test --scenario-name $(1) || { molecule destroy --scenario-name $(1); exit 1; }
SCENARIOS := $(addprefix molecule-,default servers openstack proxmox vsphere)
INSTALLS := molecule-kubernetes-nftables molecule-kubernetes-firewalld
# ALL=1 adds the slow tests and parts.
CHOSEN := $(if $(ALL),(slow or not slow),not slow)
SKIPPED_PARTS := $(if $(ALL),,$(addprefix molecule-,kubernetes-firewalld servers vsphere openstack))
# Each part has a sandbox of its own. The longest come first. A part named FOLDER-MARK runs the tests in
# tests/integration/FOLDER that have that mark, and tests/integration/conftest.py refuses a test that is in no part.
PARTS := verification-rehearse providers-cloud providers-daemons providers-dhcp providers-dns providers-nodes contract-cloud \
	contract-proxmox contract-apis contract-daemons verification-verify $(INSTALLS) playbooks-ansible contract-nodes gates \
	providers-apis verification-incidents contract-el $(SCENARIOS) providers-proxmox playbooks-molecule
IN_THE_LAB := $(filter-out playbooks-molecule,$(filter contract-% playbooks-% providers-% verification-%,$(PARTS)))
FOLDER = $(word 1,$(subst -, ,$@))
MARK = $(word 2,$(subst -, ,$@))

# Kubernetes and PowerShell come from conda-forge. Without micromamba, everything else still runs.
ifeq ($(shell command -v micromamba),)
WITHOUT_CONDA := $(filter-out $(SKIPPED_PARTS),$(INSTALLS)) and the tests with the mark powershell
SKIPPED_PARTS += $(INSTALLS)
CHOSEN += and not powershell
else
POWERSHELL := .cache/powershell/ready
KUBERNETES := lab-kubernetes
endif
JOBS ?= 7

.PHONY: demo test test-all coverage parts check lint types unit bench lab lab-kubernetes images tools format docs clean molecule-kubernetes $(PARTS)

demo: tools
	@if tests/lab/prepare host; then tests/lab/run python -m demo; else $(WITH_TOOLS) python -m demo --plan-only; fi

# What needs no lab runs while the lab is being built.
test: tools
	$(MAKE) --no-print-directory --jobs=$(JOBS) --output-sync=target --keep-going parts check
ifdef WITHOUT_CONDA
	@echo "Skipped, because micromamba is not on PATH: $(WITHOUT_CONDA)."
	@test -z "$$CI" || { echo "In CI, that is a failure." >&2; exit 1; }
endif

test-all: tools
	rm -rf .cache/coverage && mkdir -p .cache/coverage
	DAY0_COVERAGE=1 $(MAKE) test ALL=1; status=$$?; $(MAKE) --no-print-directory coverage && exit $$status

# Branch coverage of plugins/, from the runs that had DAY0_COVERAGE set.
coverage: tools
	$(WITH_TOOLS) export DAY0_CHECKOUT="$(CURDIR)"; coverage combine --quiet --keep && coverage report && coverage html

# A make of their own starts the parts in order. Among jobs that wait for `lab`, make would keep no order.
parts: lab $(KUBERNETES)
	$(MAKE) $(addprefix --assume-old=,tools lab lab-kubernetes) $(filter-out $(SKIPPED_PARTS),$(PARTS))

check: lint types unit

lint: tools
	$(WITH_TOOLS) ruff check . && ruff format --check . && lint-imports --no-cache && ansible-lint --offline

types: tools
	$(WITH_TOOLS) cd .cache/collections && mypy --config-file ../../pyproject.toml --cache-dir ../mypy \
		-p ansible_collections.day0.network.plugins

unit: tools
	$(WITH_TOOLS) pytest -q tests/unit

gates: tools .cache/core2.16/ready .cache/core2.22/ready
	$(WITH_TOOLS) for core in 2.16 $(if $(ALL),2.22); do .cache/core$$core/bin/pytest -q tests/unit || exit 1; done
	tests/gates/run $(if $(ALL),,--skip-test pylint)

$(filter-out %-cloud,$(IN_THE_LAB)): lab
	$(PYTEST) tests/integration/$(FOLDER) -m "$(MARK) and not cloud and $(CHOSEN)"

# OpenStack is slow to start, so every test that needs it runs in one of these two, whatever its file's mark is.
contract-cloud: lab
	$(PYTEST) tests/integration/contract -m "cloud and $(CHOSEN)"

providers-cloud: lab
	$(PYTEST) tests/integration --ignore=tests/integration/contract -m "cloud and $(CHOSEN)"

$(SCENARIOS): molecule-%: lab
	$(call MOLECULE,$*)

playbooks-molecule: lab
	$(WITH_TOOLS) pytest -q tests/integration/playbooks -m "molecule and $(CHOSEN)"

molecule-kubernetes: $(INSTALLS)

$(INSTALLS): molecule-kubernetes-%: lab-kubernetes
	export FIREWALL=$*; $(call MOLECULE,kubernetes)

bench: lab .cache/peers/ready
	export LAB_UNTUNED=1; $(WITH_TOOLS) python -m benchmarks $(ONLY)

lab: tools .cache/python3.9/ready .cache/core2.16/ready .cache/core2.22/ready $(POWERSHELL)
	@tests/lab/prepare host debian13 dnsmasq cloud vcenter browser domain
	@CFLAGS=-O0 .cache/uv/bin/uv pip install --quiet --cache-dir .cache/uv-downloads --python .cache/venv/bin/python \
		-r tests/requirements-lab.txt

lab-kubernetes: lab .cache/kubernetes/ready
	@tests/lab/prepare kubernetes

# Only what one Molecule scenario needs.
images: tools $(if $(filter kubernetes,$(IMAGES)),.cache/kubernetes/ready)
	@tests/lab/prepare $(IMAGES)

tools: .cache/venv/ready
	@mkdir -p .cache/collections/ansible_collections/day0
	@test -L .cache/collections/ansible_collections/day0/network || \
		ln -s ../../../.. .cache/collections/ansible_collections/day0/network

.cache/venv/ready: tests/requirements.txt tests/requirements-unit.txt
	@tests/lab/make-venv $(@D) '>=3.11,<3.14' -r $<

.cache/core2.16/ready: tests/requirements-unit.txt
	@tests/lab/make-venv $(@D) '==3.10.*' -r $< 'ansible-core==2.16.*'

.cache/core2.22/ready: tests/requirements-unit.txt
	@tests/lab/make-venv $(@D) '==3.13.*' -r $< 'ansible-core==2.22.*'

.cache/python3.9/ready:
	@tests/lab/make-venv $(@D) '==3.9.*'

.cache/kubernetes/ready: tests/lab/kubernetes/programs.txt
	@tests/lab/make-conda $(@D) $$(cat $<)

.cache/powershell/ready:
	@tests/lab/make-conda $(@D) powershell=7.5.4

.cache/peers/ready: tools/benchmarks/requirements.txt
	@tests/lab/make-venv $(@D) '==3.13.*' -r $<

format: tools
	$(WITH_TOOLS) ruff format . && ruff check --fix .

docs: tools
	$(WITH_TOOLS) python -m generated && antsibull-changelog generate

clean:
	rm -rf .cache 2>/dev/null || sudo rm -rf .cache
