"""Which modules serve the chosen sections, and on which hosts."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._core.findings import Finding, fault, fault_if, format_list, warning
from .._description.model import Section
from .._jobs.job import CONTROLLER, Job
from .._plan.model import Plan
from .._provider_specs.registry import MODULES
from .._provider_specs.spec import Files, Module

MOST_NAMED = 100  # of the nodes that still hold something of ours


class Selection:
    def __init__(self, plan: Plan, hosts: Collection[str], present: bool) -> None:
        self.plan, self.cluster, self.hosts, self.present = plan, plan.cluster, hosts, present
        self.jobs: list[Job] = []
        self.findings: list[Finding] = []
        self.left_behind: list[Finding] = []

    def add_section(self, section: Section) -> None:
        provider = section.descriptor
        if provider.files and section.as_files:
            self._add_files(section, provider.files)
        elif provider.module:
            hosts = self._hosts_for(section, provider.module)
            self.jobs += [Job("compare", section.name, provider.module.name, host) for host in hosts]
        elif self.cluster.needs_from_others(section.name) and self.present:
            fix = f"give them requests/{section.name}.md, or choose a `{section.name}.provider`"
            self.findings.append(warning(f"{section.name}.external", section.name, "this is someone else's to do", fix))
        if section.name == "dns" and self.cluster.requests_pointers and self.present:
            fix = "give requests/dns.md to whoever has the reverse zone"
            self.findings.append(warning("dns.external", "dns.reverse", "the PTRs are someone else's to make", fix))

    def _add_files(self, section: Section, files: Files) -> None:
        if carrier := files.carrier(self.cluster):
            self.jobs.append(Job("compare", section.name, carrier.name))
        elif self.present:
            self.findings += files.undelivered(self.plan, section.name)

    def _hosts_for(self, section: Section, module: Module) -> Collection[str]:
        if module.runs_on == "controller":
            return [CONTROLLER]
        if module.runs_on == "nodes":
            return self._nodes_for(section.name)
        if not section.hosts:
            key, message = f"{section.name}.host", f"the inventory has no host or group `{section.options['host']}`"
            self.findings.append(fault(key, key, message, "pass an inventory that has it, with -i"))
        return section.hosts

    def _nodes_for(self, section: str) -> list[str]:
        members, check = self.cluster.members, f"{section}.host"
        absent = [node for node in members if node.host not in self.hosts]
        names, fix = format_list((node.host for node in absent), MOST_NAMED), "pass an inventory that has them, with -i"
        matters = any(node.role != "bootstrap" for node in absent)  # that one comes and goes
        if not members and self.present:
            message = "this is done on the nodes, and none are listed, so they are left as they are"
            self.findings.append(warning(check, section, message, "list `nodes`"))
        elif not members:
            message = "this is done on the nodes, and none are listed, so whatever is on them stays in force"
            fix = f"list `nodes` and {fix}; if nothing is there, use --skip-tags {section}"
            self.left_behind.append(fault(check, section, message, fix))
        elif matters and not self.present:
            message = f"not in the inventory, so our {section} settings there stay in force"
            self.left_behind.append(fault(check, names, message, f"{fix}; if they are gone, use --skip-tags {section}"))
        elif absent:
            message = "not in the inventory, so not done"
            self.findings.append(fault_if(matters, check, names, message, f"{fix}, or set each node's `host`"))
        return [node.host for node in members if node.host in self.hosts]

    def add_address_lookup(self) -> None:
        """Without the dhcp section, the others still need the addresses that its provider assigned."""
        module = self.cluster.sections["dhcp"].descriptor.module
        if module and module.learns and any(record.value is None for record in self.plan.records):
            self.jobs.insert(0, Job("look", "dhcp", module.name))

    def add_vms(self, chosen: list[Section]) -> None:
        """The VMs' NICs belong to the dhcp section. Another section may need what is read from them."""
        module = self.cluster.platform_facts.nics
        if not module or not self.cluster.has_vms:
            return
        if any(section.name == "dhcp" and section.provider != "none" for section in chosen):
            self.jobs.append(Job("compare", "dhcp", module.name))
        elif self.present and (self.cluster.awaiting_addresses or any(one.descriptor.needs_vms for one in chosen)):
            self.jobs.append(Job("look", "dhcp", module.name))


def select(plan: Plan, parts: Collection[str], hosts: Collection[str], *, present: bool) -> Selection:
    selection = Selection(plan, hosts, present)
    chosen = [section for section in plan.cluster.sections.values() if section.name in parts]
    for section in chosen:
        selection.add_section(section)
    if present and "dhcp" not in parts and any(section.name != "sysctls" for section in chosen):
        selection.add_address_lookup()
    selection.add_vms(chosen)
    selection.jobs.sort(key=lambda job: not MODULES[job.name].learns)
    if not present:
        selection.jobs.reverse()
    return selection
