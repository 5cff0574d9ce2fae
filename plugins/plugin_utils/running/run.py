"""One run, from the description to the report: plan, compare everything, then apply only if nothing was refused."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...module_utils.findings import Finding, any_fault, fault, fault_if, listed, passed, skipped
from ..catalog.providers import PROVIDERS
from ..description.assembly import with_learned
from ..description.readers.inventory import Inventory
from ..planning.model import Plan
from ..planning.planner import make_plan
from ..reporting import output
from ..reporting.summary import counted
from ..verifying.verification import Verification, after_provision, promoted
from . import guard, wiring
from .arguments import Arguments
from .offline import read_plan
from .wiring import Target

Result = dict[str, Any]
Execute = Callable[[Target, Arguments, bool], Result]  # the last argument is check mode
REPORT_SCHEMA = 1
NEEDED_FOR_TEARDOWN = re.compile(rf"(^|\()(name|base_domain|platform|assisted|{'|'.join(PROVIDERS)})\b")


@dataclass
class Run:
    command: str  # plan, provision, verify or teardown
    check_mode: bool = False
    force: bool = False
    plan: Plan | None = None
    folder: Path = Path("day0-out/_unnamed")
    findings: list[Finding] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    targets: dict[str, list[Target]] = field(default_factory=dict)
    section_findings: dict[str, list[Finding]] = field(default_factory=dict)  # count once the section is selected
    chosen: set[str] = field(default_factory=set)
    pending: list[Target] | None = None  # None until every comparison is in
    results: dict[Target, Result] = field(default_factory=dict)
    applied: list[Target] = field(default_factory=list)
    learned: dict[str, Any] = field(default_factory=dict)
    hosts: frozenset[str] = frozenset()  # of the inventory
    was_sound: bool = False  # whether the input had no fault
    verification: Verification | None = None

    @property
    def present(self) -> bool:
        return self.command != "teardown"

    def start(self, source: object, here: Path, inventory: Inventory, folder: str | None = None) -> None:
        self.plan, self.findings = read_plan(source, here, inventory)
        if self.plan and not self.present:
            self.findings = [_for_teardown(finding) for finding in self.findings if finding.status == "fail"]
        name = self.plan.cluster.domain if self.plan else "_unnamed"
        self.folder = here / (Path(folder).expanduser() if folder else Path("day0-out", name))
        if self.plan:
            try:
                output.write_plan(self.folder, self.plan)
                self.files.append(str(self.folder / "plan.json"))
            except OSError as error:
                self.findings.append(self._unwritable(error))
        self.hosts = frozenset({"localhost", *inventory.groups.get("all", ())})
        self.was_sound = not any_fault(self.findings)
        if self.plan and self.command in ("provision", "teardown") and self.was_sound:
            for section in PROVIDERS:
                found = self.section_findings[section] = []
                self.targets[section] = wiring.targets_for(self.plan, section, inventory, found, self.present)

    def _unwritable(self, error: OSError) -> Finding:
        return fault(
            "input.output", self.folder, f"it cannot be written: {error.strerror}", "choose another day0_output"
        )

    def select(self) -> list[Target]:
        """What to compare for the chosen sections, in the order of applying."""
        chosen = [section for section in PROVIDERS if section in self.chosen and section in self.targets]
        self.findings += [finding for section in chosen for finding in self.section_findings[section]]
        targets = [target for section in chosen for target in self.targets[section]]
        if self.present and self._unassigned() and "dhcp" not in chosen and set(chosen) - {"sysctls"}:
            lookups = [target for target in self.targets["dhcp"] if target.module in wiring.LEARNERS]
            targets = [target._replace(only_looks=True) for target in lookups] + targets
        if self.plan and chosen:
            targets += [
                target
                for target in wiring.platform_targets(self.plan.cluster, chosen)
                if self.present or not target.only_looks
            ]
        # A call that learns addresses goes before those that need them.
        targets.sort(key=lambda target: target.module not in wiring.LEARNERS)
        return targets if self.present else targets[::-1]

    def _current_plan(self) -> Plan:
        if self.plan is None:
            raise ValueError("there is no plan")
        return make_plan(with_learned(self.plan.cluster, self.learned)) if self.learned else self.plan

    def _unassigned(self) -> list[str]:
        return list(dict.fromkeys(r.name for r in self._current_plan().records if r.value is None)) if self.plan else []

    def _call(self, target: Target, execute: Execute, credentials: Mapping[str, Any], check_mode: bool) -> Result:
        # What the platform assigned must not come back to it as a demand.
        plan = self.plan if self.plan and target.module in wiring.LEARNERS else self._current_plan()
        arguments = {
            "cluster": plan.cluster.domain,
            "state": "present" if self.present else "absent",
            "force": self.force,
            **(wiring.wanted(target, plan) if self.present else {}),
            **wiring.connection(target, plan.cluster, credentials),
        }
        result = execute(target, arguments, check_mode)
        for key in ("nodes", "public"):
            if result["facts"].get(key):
                self.learned[key] = self.learned.get(key, {}) | result["facts"][key]
        if target.only_looks:
            result |= {
                "changed": False,
                "changes": [],
                "diff": [],
                "findings": [f for f in result["findings"] if f["check"].startswith("platform")],
            }
        self.results[target] = {key: result[key] for key in ("changed", "changes", "findings", "facts")}
        return result

    def compare(self, target: Target, execute: Execute, credentials: Mapping[str, Any]) -> Result:
        return self._call(target, execute, credentials, check_mode=True)

    def decide(self) -> list[Target]:
        """What to apply: nothing, if any comparison found a fault."""
        differing = [target for target, result in self.results.items() if result["changed"]]
        assigns = any(target.module == "openstack_ports" for target in differing)
        if differing and not self.failed:
            self._guard()
            if (
                self.present
                and not assigns
                and (names := self._unassigned())
                and any(t.section != "security_groups" for t in differing)
            ):
                message = "the cloud has not assigned these addresses yet"
                self.findings.append(fault("dns.address", listed(names), message, "run the dhcp role first"))
        self.pending = []
        if self.failed or self.check_mode:
            return self.pending
        # New ports may bring new addresses, and then a comparison made without them no longer holds.
        unsettled = assigns and self.present and self.plan and any(record.value is None for record in self.plan.records)
        stale = {t.module for t in self.results if unsettled and t.module not in wiring.LEARNERS}
        if any(target.module == "proxmox_nics" for target in differing):
            stale.add("proxmox_sdn")  # a NIC that joins a vnet gets a mapping of Proxmox's choosing
        self.pending = [target for target in self.results if target in differing or target.module in stale]
        return self.pending

    def _guard(self) -> None:
        cluster = self._current_plan().cluster
        stored = (result["facts"].get("roles", {}) for result in self.results.values())
        harm = guard.harm_in(cluster, stored) if self.present else "tear down its network"
        if harm and not self.force and (address := guard.answering_api(cluster)):
            message = f"the cluster's API answers at {address}, and this run would {harm}"
            fix = "stop the cluster first, or set day0_force=true"
            self.findings.append(fault_if(not self.check_mode, "platform.running", cluster.domain, message, fix))

    def apply(self, target: Target, execute: Execute, credentials: Mapping[str, Any]) -> Result | None:
        """None when an earlier target failed."""
        if self.failed:
            return None
        self.applied.append(target)
        return self._call(target, execute, credentials, check_mode=False)

    def next_probes(self) -> list[Target]:
        """The next round of verification. After a refusal or a preview there is none."""
        if self.verification is None and self.plan and "verify" in self.chosen and not self.failed:
            if self.command == "verify":
                self.findings = [promoted(finding) for finding in self.findings]
            elif self.check_mode:
                self.findings.append(skipped("platform.verify", "verify", "a preview is not verified"))
                return []
            self.verification = Verification(self.plan, self.hosts, self.learned)
        return self.verification.next_round() if self.verification else []

    def probe(self, target: Target, execute: Execute, credentials: Mapping[str, Any]) -> None:
        if self.verification:
            self.verification.probe(target, execute, credentials)

    @property
    def failed(self) -> bool:
        return any_fault(self._all_findings())

    def _all_findings(self) -> list[Finding]:
        reported = (Finding(**finding) for result in self.results.values() for finding in result["findings"])
        verified = self.verification.findings() if self.verification else []
        if self.verification and self.command == "provision":
            verified = [after_provision(finding, self.verification.described.cluster) for finding in verified]
        return list(dict.fromkeys([*self.findings, *reported, *verified]))

    def report(self) -> dict[str, Any]:
        done = self.applied if not self.check_mode else [] if self.failed else list(self.results)
        changes = [
            {"section": t.section, "host": t.host or None, **c} for t in done for c in self.results[t]["changes"]
        ]
        findings = self._all_findings() + self._passes()
        plan = self.plan
        resources = {
            key: {
                name: value for result in self.results.values() for name, value in result["facts"].get(key, {}).items()
            }
            for key in (("ports", "security_groups", "nodes", "public") if self.present else ())
        }
        return {
            "schema": REPORT_SCHEMA,
            "command": self.command,
            "cluster": plan and plan.cluster.domain,
            "check_mode": self.check_mode,
            "plan": plan
            and {key: len(getattr(plan, key)) for key in ("flows", "records", "reservations", "listeners", "sysctls")},
            "findings": [
                finding.as_json()
                for finding in sorted(findings, key=lambda f: ("fail", "warn", "skipped", "pass").index(f.status))
            ],
            "changes": changes,
            "resources": {key: found for key, found in resources.items() if found},
        }

    def _passes(self) -> list[Finding]:
        found = []
        if self.plan and self.present and not any_fault(self.findings):
            found.append(passed("input.description", self.plan.cluster.domain, "no mistake can be seen on paper"))
        for target, result in self.results.items():
            settled = target in self.applied or not result["changed"]
            if settled and not target.only_looks and not any(f["status"] == "fail" for f in result["findings"]):
                message = (
                    f"{counted(len(result['changes']), 'change')} made" if result["changed"] else "nothing differs"
                )
                found.append(passed(f"{target.section}.reconciled", target.host or target.module, message))
        return found

    def finish(self) -> dict[str, Any]:
        reconciled = self.command in ("plan", "verify") or self.pending == self.applied
        verified = self.verification.is_complete if self.verification else self.command != "verify"
        if not (self.plan and reconciled and verified) and not self.failed:
            message = "a task failed before the end"
            self.findings.append(fault("platform.ansible", "the run", message, "see its error above"))
        plan = self._current_plan() if self.plan else None  # with the MACs and addresses that were learned
        try:
            if plan and self.present and self.was_sound:
                written = {
                    "manifests/": output.write_manifests(self.folder, plan),
                    "requests/": output.write_requests(self.folder, plan),
                }
                self.files += [f"{self.folder}/{name}" for name, has_any in written.items() if has_any]
            output.write_reports(self.folder, self.report(), plan)
            self.files += [str(self.folder / name) for name in ("report.json", "report.html")]
        except OSError as error:
            self.findings.append(self._unwritable(error))
        return self.report()


def _for_teardown(finding: Finding) -> Finding:
    """Teardown needs the cluster's name and the provider sections. Other faults only warn."""
    needed = finding.check.startswith("input.") and NEEDED_FOR_TEARDOWN.search(finding.subject)
    needed_option = finding.check.endswith(".provider") and " needs " in finding.message
    return finding if needed or needed_option else replace(finding, status="warn")
