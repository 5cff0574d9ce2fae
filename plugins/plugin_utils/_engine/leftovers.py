"""Finds what earlier runs made in places that the description no longer names, and decides what happens to it.

Earlier placements are known from the output folder, from the state on each host that the run visits, and from the state
files that lie there. One that is no longer described is a leftover. A run removes it, or names it and fails.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from ...module_utils._core.ownership import OwnershipMarker
from ...module_utils._core.placements import Placement
from ...module_utils._core.results import has_failed
from .._description.model import Cluster
from .._jobs.job import Answers, Job, facts_of
from .._provider_specs.registry import MODULES
from . import placements
from .placements import Identity, identity_of
from .run import Run


class Fate(Enum):
    REMOVE = auto()
    CHECK = auto()  # a teardown fails if objects remain, but the description gives it no right to remove them
    KEEP = auto()  # it stays in the record, for a later run
    SUPERSEDED = auto()  # the same server or machine is now described under another name
    LEFT_THE_LIST = auto()  # a node, which may have been deleted or be missing from a partial inventory
    NOT_IN_INVENTORY = auto()
    NOT_CONTACTED = auto()  # an API to which this run's credentials must not be sent


@dataclass(frozen=True)
class Leftover:
    placement: Placement
    fate: Fate

    @property
    def job(self) -> Job | None:
        """Return the job that finds out which objects remain there, if the run has one."""
        if self.fate not in (Fate.REMOVE, Fate.CHECK):
            return None
        section, module, host, __ = identity_of(self.placement)
        return Job("compare" if self.fate is Fate.REMOVE else "look", section, module, host, removes=True)


class Leftovers:
    def __init__(self, run: Run, cluster: Cluster, answers: Answers) -> None:
        self.run, self.cluster, self.answers = run, cluster, answers

    @cached_property
    def described(self) -> dict[Identity, Placement]:
        cluster, found = self.cluster, {}
        for placement in (*placements.described_placements(cluster), *placements.placement_of_vms(cluster)):
            found.update({identity_of(each): each for each in placements.for_each_node(placement, cluster)})
        return found

    @cached_property
    def by_job(self) -> dict[Job, Placement]:
        """Return the described placement of each of the run's own comparisons."""
        without_server = {identity[:3]: placement for identity, placement in self.described.items()}
        jobs = (job for job in self.run.comparisons if job.step == "compare")
        return {job: without_server[job[1:4]] for job in jobs if job[1:4] in without_server}

    @cached_property
    def _in_output_folder(self) -> dict[Identity, Placement]:
        return {identity_of(placement): placement for placement in self.run.record["placements"]}

    @cached_property
    def known(self) -> dict[Identity, Placement]:
        """Return every placement that may hold objects of an earlier run."""
        removed = {identity_of(placement) for placement in self.run.record["removed"]}
        stored: list[Placement] = []
        known = {}
        for job in self.run.comparisons:
            host = facts_of(self.answers, job).get("host")
            if not host:
                continue
            stored += [placement for placement in host["placements"] if placement not in stored]
            for owner, section, tool in host["stored"]:
                placement = placements.placement_of_tool(section, tool, job.host)
                if placement and owner == OwnershipMarker(self.cluster.domain).owner:
                    known[identity_of(placement)] = placement
        for placement in stored:
            for each in placements.for_each_node(placement, self.cluster):
                identity = identity_of(each)
                # A host lists what was described, which need not have been made.
                if each["module"] in MODULES and identity not in removed and identity not in self.described:
                    known[identity] = each
        return known | self._in_output_folder

    @cached_property
    def all(self) -> list[Leftover]:
        """Return the leftovers of the chosen sections. There are none until the run's own comparisons are done."""
        request = self.run.request
        if request.command not in ("provision", "teardown") or not self.run.input_is_sound:
            return []
        if any(job not in self.answers for job in self.run.comparisons):
            return []
        return [
            Leftover(placement, self._fate(placement))
            for identity, placement in self.known.items()
            if identity not in self.described and identity.section in request.parts
        ]

    @cached_property
    def jobs(self) -> dict[Job, Leftover]:
        return {leftover.job: leftover for leftover in self.all if leftover.job}

    def _fate(self, placement: Placement) -> Fate:
        may_remove = self._may_remove(placement)
        if not may_remove and self.run.present:
            return Fate.KEEP
        if placements.runs_on_nodes(placement) and placement["host"] not in self._node_hosts:
            return Fate.LEFT_THE_LIST if self._node_hosts else Fate.KEEP
        if placement["host"] and placement["host"] not in self.run.hosts:
            return Fate.NOT_IN_INVENTORY
        if not placement["host"]:
            successor = self._same_module(placement)
            if successor:
                return self._fate_after_new_address(successor[0])
            # Whoever is root on a host could otherwise have the credentials sent to a server of their choice.
            if identity_of(placement) not in self._in_output_folder:
                return Fate.NOT_CONTACTED
        return Fate.REMOVE if may_remove else Fate.CHECK

    def _fate_after_new_address(self, successor: Job) -> Fate:
        """Decide on an API whose address has changed. If our objects are at the new one, it is the same server."""
        if has_failed(self.answers[successor]["result"]):
            return Fate.KEEP
        return Fate.SUPERSEDED if facts_of(self.answers, successor).get("has_objects") else Fate.NOT_CONTACTED

    def _may_remove(self, placement: Placement) -> bool:
        """Return False if the section is now left to others, or if these are the DNS records of the other view."""
        if not self.cluster.sections[placement["section"]].is_ours:
            return False
        views = {each["view"] for each in self.described.values() if each["section"] == placement["section"]}
        return not placement["view"] or not any(views) or placement["view"] in views

    @cached_property
    def _node_hosts(self) -> set[str]:
        return {node.host for node in self.cluster.members}

    def _same_module(self, placement: Placement) -> list[Job]:
        return [job for job in self.by_job if (job.section, job.name) == (placement["section"], placement["module"])]

    def is_renamed_host(self, job: Job) -> bool:
        """Return True if a leftover's host turned out to be a described host, under another name of the inventory."""
        found = facts_of(self.answers, job).get("host")
        if not found:
            return False
        for successor in self._same_module(self.jobs[job].placement):
            described = facts_of(self.answers, successor).get("host")
            if described and (described["boot_id"], described["addresses"]) == (found["boot_id"], found["addresses"]):
                return True
        return False

    def is_unresolved(self, leftover: Leftover) -> bool:
        """Return True if objects may remain there, and this run can neither see nor remove them."""
        if leftover.job and leftover.job in self.answers:
            return has_failed(self.answers[leftover.job]["result"])
        return leftover.fate in (Fate.NOT_IN_INVENTORY, Fate.NOT_CONTACTED)

    def settled_sections(self) -> Iterator[str]:
        """Yield the sections of which nothing will be left elsewhere when this run has succeeded."""
        unsettled = set()
        for leftover in self.all:
            if leftover.fate is Fate.KEEP or (self.is_unresolved(leftover) and not self.run.request.force):
                unsettled.add(leftover.placement["section"])
        for name, section in self.cluster.sections.items():
            if name in self.run.request.parts and section.is_ours and name not in unsettled:
                yield name
