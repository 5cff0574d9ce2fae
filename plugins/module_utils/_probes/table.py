"""The table of probes: every measurement that a run can ask of a host, by name.

A probe takes its arguments (arguments.py) and returns measurements (measurements.py). Both are plain JSON, because they
cross between the controller and a host. A probe never decides whether a measurement is good, and makes no findings:
plugin_utils/_verify does that, on the controller. A probe may decide what to measure next, as a simulated node does
when it takes its settings from the DHCP offer.

Most new measurements need no new entry here. docs/verify.md, under "Adding a check", lists the steps.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

from .._core.results import Result, probe_result
from . import controller, detached, installer, load_balancer, probe_host, running_cluster, running_node
from .simulated_nodes import rehearsal

# These measure, and then end.
PROBES: dict[str, Callable[[Any], Mapping[str, object]]] = {
    "api": running_cluster.measure,
    "controller": controller.measure,
    "network": probe_host.measure,
    "load_balancer": load_balancer.measure,
    "installer": installer.measure,
    "node": running_node.measure,
    "stop_listening": running_node.stop_listening,
    "clean_up": rehearsal.stop,
    "stop_simulation": rehearsal.stop,
}
# These stay in the background after they have returned their measurements, until one of the probes above stops them.
BACKGROUND_PROBES: dict[str, detached.BackgroundProbe] = {
    "listen": running_node.listen,
    "simulate": rehearsal.simulate,
}


def run_probe(name: str, arguments: Mapping[str, Any]) -> Result:
    """Run one probe on this machine."""
    if name in BACKGROUND_PROBES:
        return detached.start(BACKGROUND_PROBES[name], arguments)
    return probe_result(PROBES[name](arguments))
