"""Finds what earlier runs made in places that the description no longer names, and decides what happens to it.

Earlier placements are known from the output folder, from the state on each host that has jobs, and from the state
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
from .._jobs.job import Job, Results, facts_of
from .._model.cluster import Cluster
from .._provider_specs.registry import MODULES
from . import placements
from .placements import PlacementIdentity, identity_of
from .run import Run


class LeftoverFate(Enum):
    """What a run does about a leftover."""

    REMOVE = auto()
    CHECK = auto()  # a teardown fails if objects remain, but the description gives it no right to remove them
    KEEP = auto()  # it stays in the record, for a later run
    SUPERSEDED = auto()  # the same server or machine is now described under another name
    LEFT_THE_LIST = auto()  # a node, which may have been deleted or be missing from a partial inventory
    NOT_IN_INVENTORY = auto()
    NOT_CONTACTED = auto()  # an API to which this run's credentials must not be sent


@dataclass(frozen=True)
class Leftover:
    """A placement of an earlier run that the description no longer names."""

    placement: Placement
    fate: LeftoverFate

    @property
    def job(self) -> Job | None:
        """Return the job that finds out which objects remain there, if the run has one."""
        if self.fate not in (LeftoverFate.REMOVE, LeftoverFate.CHECK):
            return None
        section, module, host, __ = identity_of(self.placement)
        return Job("compare" if self.fate is LeftoverFate.REMOVE else "look", section, module, host, removes=True)


class Leftovers:
    """The leftovers of one run, as far as its results show them."""

    def __init__(self, run: Run, cluster: Cluster, results: Results) -> None:
        self.run = run
        self.cluster = cluster
        self.results = results

    @cached_property
    def described(self) -> dict[PlacementIdentity, Placement]:
        """Return the placements that the description names, with one for each node."""
        cluster = self.cluster
        found = {}
        for described in (*placements.described_placements(cluster), *placements.placement_of_vms(cluster)):
            job = Job("compare", described["section"], described["module"], described["host"])
            region = facts_of(self.results, job).get("region")
            placement = placements.in_region(described, region) if region else described
            found.update({identity_of(each): each for each in placements.for_each_node(placement, cluster)})
        return found

    @cached_property
    def by_job(self) -> dict[Job, Placement]:
        """Return the described placement of each of the run's own comparisons."""
        placement_of = {}
        for identity, placement in self.described.items():
            placement_of[Job("compare", identity.section, identity.module, identity.host)] = placement
        return {job: placement_of[job] for job in self.run.comparisons if job in placement_of}

    @cached_property
    def _in_output_folder(self) -> dict[PlacementIdentity, Placement]:
        return {identity_of(placement): placement for placement in self.run.record["placements"]}

    @cached_property
    def known(self) -> dict[PlacementIdentity, Placement]:
        """Return every placement that may hold objects of an earlier run."""
        accounted_for = set()
        for recorded in (*self.run.record["removed"], *self.run.record["placements"], *self.described.values()):
            # A host has a placement's region only if the description stated it.
            accounted_for |= {identity_of(recorded), placements.identity_in_any_region(recorded)}
        stored: list[Placement] = []
        known = {}
        for job in self.run.comparisons:
            host = facts_of(self.results, job).get("host")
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
                if each["module"] in MODULES and identity not in accounted_for:
                    known[identity] = each
        return known | self._in_output_folder

    @cached_property
    def all(self) -> list[Leftover]:
        """Return the leftovers of the chosen sections. There are none until the run's own comparisons are done."""
        request = self.run.request
        if not request.is_provision_or_teardown or not self.run.input_is_sound:
            return []
        if any(job not in self.results for job in self.run.comparisons):
            return []
        return [
            Leftover(placement, self._fate(placement))
            for identity, placement in self.known.items()
            if identity not in self.described and identity.section in request.parts
        ]

    @cached_property
    def jobs(self) -> dict[Job, Leftover]:
        """Return the leftovers that this run can read, by the job that does so."""
        return {leftover.job: leftover for leftover in self.all if leftover.job}

    def placements_with(self, fate: LeftoverFate) -> list[Placement]:
        return [leftover.placement for leftover in self.all if leftover.fate is fate]

    def _fate(self, placement: Placement) -> LeftoverFate:
        may_remove = self._may_remove(placement)
        if not may_remove and self.run.present:
            return LeftoverFate.KEEP
        if placements.runs_on_nodes(placement) and placement["host"] not in self._node_hosts:
            return LeftoverFate.LEFT_THE_LIST if self._node_hosts else LeftoverFate.KEEP
        if placement["host"] and placement["host"] not in self.run.hosts:
            return LeftoverFate.NOT_IN_INVENTORY
        if not placement["host"]:
            successors = self._successors_of(placement)
            if successors:
                if self._lacks_only_the_region(placement, successors[0]):
                    return LeftoverFate.SUPERSEDED
                return self._fate_after_new_address(successors[0])
            # Whoever is root on a host could otherwise have the credentials sent to a server of their choice.
            if identity_of(placement) not in self._in_output_folder:
                return LeftoverFate.NOT_CONTACTED
        return LeftoverFate.REMOVE if may_remove else LeftoverFate.CHECK

    def _lacks_only_the_region(self, placement: Placement, successor: Job) -> bool:
        """Return True if an earlier release stored this placement without a region, and its cloud has only one."""
        is_same_cloud = identity_of(placement) == placements.identity_in_any_region(self.by_job[successor])
        return is_same_cloud and facts_of(self.results, successor).get("is_only_region", False)

    def _fate_after_new_address(self, successor: Job) -> LeftoverFate:
        """Decide on an API whose address has changed. If our objects are at the new one, it is the same server."""
        if has_failed(self.results[successor]):
            return LeftoverFate.KEEP
        return (
            LeftoverFate.SUPERSEDED
            if facts_of(self.results, successor).get("has_objects")
            else LeftoverFate.NOT_CONTACTED
        )

    def _may_remove(self, placement: Placement) -> bool:
        """Return False if the section is now left to others, or if these are the DNS records of the other view."""
        if not self.cluster.sections[placement["section"]].is_ours:
            return False
        views = {each["view"] for each in self.described.values() if each["section"] == placement["section"]}
        return not placement["view"] or not any(views) or placement["view"] in views

    @cached_property
    def _node_hosts(self) -> set[str]:
        return {node.host for node in self.cluster.members}

    def _successors_of(self, placement: Placement) -> list[Job]:
        """Return the described comparisons that use a placement's module for its section."""
        return [job for job in self.by_job if (job.section, job.name) == (placement["section"], placement["module"])]

    def is_renamed_host(self, job: Job) -> bool:
        """Return True if a leftover's host turned out to be a described host, under another name of the inventory."""
        found = facts_of(self.results, job).get("host")
        if not found:
            return False
        for successor in self._successors_of(self.jobs[job].placement):
            described = facts_of(self.results, successor).get("host")
            if described and (described["boot_id"], described["addresses"]) == (found["boot_id"], found["addresses"]):
                return True
        return False

    def is_unresolved(self, leftover: Leftover) -> bool:
        """Return True if objects may remain there, and this run can neither see nor remove them."""
        if leftover.job and leftover.job in self.results:
            return has_failed(self.results[leftover.job])
        return leftover.fate in (LeftoverFate.NOT_IN_INVENTORY, LeftoverFate.NOT_CONTACTED)

    def settled_sections(self) -> Iterator[str]:
        """Yield the sections of which nothing will be left elsewhere when this run has succeeded."""
        unsettled = set()
        for leftover in self.all:
            if leftover.fate is LeftoverFate.KEEP or (self.is_unresolved(leftover) and not self.run.request.force):
                unsettled.add(leftover.placement["section"])
        for name, section in self.cluster.sections.items():
            if name in self.run.request.parts and section.is_ours and name not in unsettled:
                yield name
