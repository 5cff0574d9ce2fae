"""Every probe that a run can give to a host, by name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

from .._core.concurrency import concurrently
from .._core.results import Facts, Result, probe_result, result_of
from . import balancer_files, detached, endpoints, node, running_cluster, survey, web
from .installer import Installer
from .machine import Machine
from .questions import Expectations
from .simulated_nodes import rehearsal


def _api(given: Any) -> Result:
    found = running_cluster.measure(given)
    result = probe_result(found)
    result["facts"] = Facts(answering=found["answering"], unresolved=found["unresolved"])
    return result


def _on_the_load_balancer(cluster: Expectations) -> Facts:
    """Read the pools, and see whether the API is served. The probe host may not be allowed to see that."""
    facts = balancer_files.pools(cluster)
    api = endpoints.api_of(cluster)
    if api and cluster["balancer_is_ours"]:
        replies = concurrently(lambda address: web.fetch(endpoints.request_to(api, address)), api["addresses"])
        facts["is_live"] = any(reply.is_served for reply in replies.values())
    return facts


PROBES: dict[str, Callable[[Any], Result]] = {
    "api": _api,
    "controller": lambda given: result_of(survey.from_the_controller(given)),
    "network": lambda given: result_of(survey.OnBehalf(given).facts()),
    "balancer": lambda given: result_of(_on_the_load_balancer(given)),
    "listen": lambda given: detached.start(given["token"], lambda: node.listening(given)),
    "walk": lambda given: result_of(node.walk(Machine(), given)),
    "stop": lambda given: result_of(detached.end(given["token"]) or Facts()),
    "installer": lambda given: result_of(Installer(given).facts()),
    "sweep": lambda given: result_of(rehearsal.leave(given["token"])),
    "stand_in": lambda given: detached.start(given["token"], lambda: rehearsal.rehearsing(given)),
    "leave": lambda given: result_of(rehearsal.leave(given["token"])),
}


def run_probe(name: str, given: Mapping[str, object]) -> Result:
    return PROBES[name](given)
