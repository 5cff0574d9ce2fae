"""Decides how much a measurement proves, given the machine from which it was made."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core import wire
from ...module_utils._core.checks import verify_services
from ...module_utils._core.checks.variants import NoAnswerChecks, RehearsalStage
from ...module_utils._core.findings import Check, Finding
from ...module_utils._probes.arguments import Expectations
from ...module_utils._probes.measurements import Destination, SourceMeasurements
from ...module_utils._probes.source import ProbeSource


class JudgedSource(ProbeSource):
    """A probe source, as the controller sees it. `stage` chooses among the checks that advise a rehearsal."""

    def __init__(self, expected: Expectations, measurements: SourceMeasurements, stage: RehearsalStage) -> None:
        super().__init__(expected, measurements)
        self.stage = stage

    def is_conclusive(self, state: str) -> bool:
        """Return True if a connection that failed in this way is an error. A timeout from outside proves nothing."""
        return state == wire.REFUSED or self.is_on_machine_network

    def no_answer(self, checks: NoAnswerChecks, server: Destination, state: str) -> Check:
        """Choose the check for a server that did not answer."""
        if state != wire.REFUSED and self.uses_other_route(server):
            return checks.by_other_route[self.stage]
        return checks.error if self.is_conclusive(state) else checks.from_outside

    def doubts_about(self, server: Destination) -> Iterator[Finding]:
        """Yield a finding if a server's answer proves little, because a node's traffic will take another way."""
        if self.is_probe_host and self.is_own(server["address"]):
            yield verify_services.SERVER_IS_PROBE_HOST[self.stage].about(server["address"])
        elif self.uses_other_route(server):
            yield verify_services.ANSWERS_BY_OTHER_ROUTE[self.stage].about(server["address"])
