"""Chooses a run's comparisons: which modules serve the chosen sections, and on which hosts."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._core.checks import engine
from ...module_utils._core.findings import Finding
from .._jobs.job import CONTROLLER, Job
from .._model.plan import Plan
from .._model.sections import Section
from .._provider_specs.registry import MODULES, platform_spec, provider_spec
from .._provider_specs.spec import FilesSpec, ModuleSpec


def select_jobs(plan: Plan, parts: Collection[str], hosts: Collection[str], *, present: bool) -> JobSelection:
    """Return the comparisons of these sections, in the order of applying. `hosts` are those of the inventory."""
    selection = JobSelection(plan, hosts, present)
    sections = [section for section in plan.cluster.sections.values() if section.name in parts]
    for section in sections:
        selection.add_section(section)
    if present and "dhcp" not in parts and any(section.name != "sysctls" for section in sections):
        selection.add_address_lookup()
    selection.add_vms(sections)
    selection.jobs.sort(key=lambda job: not MODULES[job.name].learns)
    if not present:
        selection.jobs.reverse()
    return selection


class JobSelection:
    """Collects the comparisons, and the findings about work that has no host or is left to others."""

    def __init__(self, plan: Plan, hosts: Collection[str], present: bool) -> None:
        self.plan = plan
        self.cluster = plan.cluster
        self.hosts = hosts
        self.present = present
        self.jobs: list[Job] = []
        self.findings: list[Finding] = []
        self.left_behind: list[Finding] = []  # errors of a teardown that do not stop the rest of it

    def add_section(self, section: Section) -> None:
        """Add the jobs of a section's provider, or the warning that another team has the section."""
        spec = provider_spec(section)
        if spec.files and section.as_files:
            self._add_files(section, spec.files)
        elif spec.module:
            for host in self._hosts_for(section, spec.module):
                self.jobs.append(Job("compare", section.name, spec.module.name, host))
        elif self.cluster.needs_from_others(section.name) and self.present:
            self.findings.append(engine.SECTION_IS_EXTERNAL.about(section.name, section=section.name))
        if section.name == "dns" and self.cluster.requests_ptr_records and self.present:
            self.findings.append(engine.PTR_RECORDS_ARE_EXTERNAL.about("dns.reverse"))

    def add_address_lookup(self) -> None:
        """Read the addresses that the provider of `dhcp` has assigned, for a run that leaves that section out."""
        module = provider_spec(self.cluster.sections["dhcp"]).module
        if module and module.learns and any(record.value is None for record in self.plan.records):
            self.jobs.insert(0, Job("look", "dhcp", module.name))

    def add_vms(self, sections: list[Section]) -> None:
        """Compare the VMs' NICs, which belong to the section `dhcp`, or only read them if another section needs it."""
        module = platform_spec(self.cluster).nics
        if not module or not self.cluster.has_vms:
            return
        needs_vms = self.cluster.awaiting_addresses or any(provider_spec(section).needs_vms for section in sections)
        if any(section.name == "dhcp" and section.provider != "none" for section in sections):
            self.jobs.append(Job("compare", "dhcp", module.name))
        elif self.present and needs_vms:
            self.jobs.append(Job("look", "dhcp", module.name))

    def _add_files(self, section: Section, files: FilesSpec) -> None:
        carrier = files.carrier(self.cluster)
        if carrier:
            self.jobs.append(Job("compare", section.name, carrier.name))
        elif self.present:
            self.findings += files.undelivered(self.plan, section.name)

    def _hosts_for(self, section: Section, module: ModuleSpec) -> Collection[str]:
        if module.runs_on == "controller":
            return [CONTROLLER]
        if module.runs_on == "nodes":
            self._report_missing_nodes(section.name)
            return [node.host for node in self.cluster.members if node.host in self.hosts]
        if not section.hosts:
            key, name = f"{section.name}.host", section.options["host"]
            self.findings.append(engine.HOST_NOT_IN_INVENTORY.about(key, section=section.name, name=name))
        return section.hosts

    def _report_missing_nodes(self, section: str) -> None:
        if not self.cluster.members:
            if self.present:
                self.findings.append(engine.NO_NODES_TO_SET_UP.about(section, section=section))
            else:
                self.left_behind.append(engine.NO_NODES_TO_TEAR_DOWN.about(section, section=section))
            return
        missing = [node for node in self.cluster.members if node.host not in self.hosts]
        if not missing:
            return
        names = [node.host for node in missing]
        if all(node.role == "bootstrap" for node in missing):  # that one comes and goes
            self.findings.append(engine.BOOTSTRAP_NOT_IN_INVENTORY.about(names, section=section))
        elif self.present:
            self.findings.append(engine.NODES_NOT_IN_INVENTORY.about(names, section=section))
        else:
            self.left_behind.append(engine.SETTINGS_STAY_OUTSIDE_INVENTORY.about(names, section=section))
