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
SLOW_PARTS := molecule-kubernetes-firewalld
# The longest first. Each has a sandbox of its own, and they spend much of their time waiting.
PARTS := path-rehearse servers-hosts servers-nodes servers-names servers-cloud contract-daemons servers-platforms contract-apis playbooks \
	path-verify contract-cloud gates contract-nodes contract-proxmox servers-incidents contract-el $(INSTALLS) \
	molecule-openstack contract-octavia $(filter-out molecule-openstack,$(SCENARIOS)) molecule-yours
ON_PLATFORMS := $(wildcard $(patsubst %,tests/servers/test_%*,failure_domains nsx opnsense pfsense proxmox router vsphere))
ON_NAMES := $(patsubst %,tests/servers/test_%.py,active_directory bind_views dns lived_in_resolvers name_servers shared_zones)
ON_NODES := $(patsubst %,tests/servers/test_%.py,leftovers lived_in_nodes node_paths nodes running_cluster)
JOBS ?= 6

.PHONY: demo test test-all parts check lint types unit bench lab lab-kubernetes images tools format docs clean molecule-kubernetes $(PARTS)

demo: tools
	@if tests/lab/prepare host; then tests/lab/run python -m demo; else $(WITH_TOOLS) python -m demo --plan-only; fi

# What needs no lab runs while the lab is being built.
test: tools
	$(MAKE) --no-print-directory --jobs=$(JOBS) --output-sync=target --keep-going parts check

test-all:
	$(MAKE) test ALL=1

# A make of their own starts the parts in order; among jobs that wait for `lab`, make keeps none.
parts: lab lab-kubernetes
	$(MAKE) --assume-old=lab --assume-old=lab-kubernetes $(filter-out $(if $(ALL),,$(SLOW_PARTS)),$(PARTS))

check: lint types unit

lint: tools
	$(WITH_TOOLS) ruff check . && ruff format --check . && lint-imports --no-cache && ansible-lint --offline

types: tools
	$(WITH_TOOLS) cd .cache/collections && mypy --config-file ../../pyproject.toml --cache-dir ../mypy \
		-p ansible_collections.day0.network.plugins

unit: tools
	$(WITH_TOOLS) pytest -q tests/unit

gates: tools .cache/core2.16/ready .cache/core2.22/ready
	$(WITH_TOOLS) for core in 2.16 2.22; do .cache/core$$core/bin/pytest -q tests/unit || exit 1; done
	tests/gates/run

$(filter contract-%,$(PARTS)): contract-%: lab
	$(PYTEST) tests/contract -m "$* and $(CHOSEN)"

servers-cloud: lab
	$(PYTEST) tests/servers -m "cloud and $(CHOSEN)"

servers-hosts: lab
	$(PYTEST) tests/servers -m "not cloud and $(CHOSEN)" $(addprefix --ignore=,$(ON_NAMES) $(ON_NODES) $(ON_PLATFORMS) tests/servers/test_incidents.py)

servers-nodes: lab
	$(PYTEST) $(ON_NODES) -m "not cloud and $(CHOSEN)"

servers-names: lab
	$(PYTEST) $(ON_NAMES) -m "not cloud and $(CHOSEN)"

servers-platforms: lab
	$(PYTEST) $(ON_PLATFORMS) -m "not cloud and $(CHOSEN)"

servers-incidents: lab
	$(PYTEST) tests/servers/test_incidents.py -m "not cloud and $(CHOSEN)"

path-verify: lab
	$(PYTEST) -m "$(CHOSEN)" tests/path/test_before_the_nodes.py tests/path/test_running_nodes.py

path-rehearse: lab
	$(PYTEST) -m "$(CHOSEN)" tests/path --ignore=tests/path/test_before_the_nodes.py --ignore=tests/path/test_running_nodes.py

playbooks: lab
	$(PYTEST) -m "$(CHOSEN)" tests/playbooks

$(SCENARIOS): molecule-%: lab
	$(call MOLECULE,$*)

molecule-yours: lab
	$(WITH_TOOLS) pytest -q -m "$(CHOSEN)" tests/scenarios

molecule-kubernetes: $(INSTALLS)

$(INSTALLS): molecule-kubernetes-%: lab-kubernetes
	export FIREWALL=$*; $(call MOLECULE,kubernetes)

bench: lab .cache/peers/ready
	export LAB_UNTUNED=1; $(WITH_TOOLS) python -m benchmarks $(ONLY)

lab: tools .cache/python3.9/ready .cache/core2.16/ready .cache/core2.22/ready .cache/powershell/ready
	@tests/lab/prepare host dnsmasq cloud vcenter browser domain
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
