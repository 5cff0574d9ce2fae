"""Judges a load balancer's backend pools: as a rehearsal has measured them, and as HAProxy's files define them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...module_utils._core import wire
from ...module_utils._core.checks import verify_endpoints as checks
from ...module_utils._core.findings import Finding
from ...module_utils._probes.arguments import Expectations, ExpectedEndpoint
from ...module_utils._probes.measurements import ConfiguredPool, ListenerLog, PoolMeasurements

EMPTY_LOG = ListenerLog(health_checks={}, problems={}, greetings=[])


def judge_configured_pool(
    pool: ConfiguredPool, endpoint: ExpectedEndpoint, expected: Expectations
) -> Iterator[Finding]:
    port, listener = pool["port"], f"tcp/{pool['port']}"
    nodes = [node for node in expected["nodes"] if node["role"] in endpoint["roles"] and node["addresses"]]
    missing, unchecked, wrong_ports = [], [], {}
    for node in nodes:
        own_names = {node["fqdn"], *node["addresses"]}
        backends = [backend for backend in pool["backends"] if not own_names.isdisjoint(backend["names"])]
        if not backends:
            missing.append(node["name"])
            continue
        if all(backend["port"] not in ("", str(port)) for backend in backends):
            wrong_ports[node["name"]] = backends[0]["port"]
        if not any(backend["has_health_check"] for backend in backends):
            unchecked.append(node["name"])
    if missing:
        yield checks.POOL_FILE_LACKS_NODES.about(listener, nodes=missing)
    elif wrong_ports and not endpoint["port_may_differ"]:
        found = min(wrong_ports.values())
        yield checks.POOL_FILE_WRONG_PORT.about(listener, nodes=list(wrong_ports), found=found, port=port)
    elif nodes:
        yield checks.POOL_CONFIGURED.about(listener)
    if unchecked and len(pool["backends"]) > 1:
        check = checks.NO_HEALTH_CHECK_WITH_RETRIES if pool["retries_elsewhere"] else checks.NO_HEALTH_CHECK
        yield check.about(listener, nodes=unchecked)


class PoolJudge:
    """Judges one pool by which members have answered requests, and by which have had health checks."""

    def __init__(
        self, pool: PoolMeasurements, running_node_logs: Mapping[str, ListenerLog], expected: Expectations
    ) -> None:
        self.pool = pool
        self.port = str(pool["port"])
        self.listener = f"tcp/{self.port}"
        self.endpoint = next(endpoint for endpoint in expected["endpoints"] if endpoint["port"] == pool["port"])
        self.logs = {name: pool["logs"].get(name) or running_node_logs.get(name, EMPTY_LOG) for name in pool["members"]}
        self.endpoint_ports = {str(endpoint["port"]) for endpoint in expected["endpoints"]}
        self.planned_ports = self.endpoint_ports | {str(port) for flow in expected["flows"] for port in flow["ports"]}

    @property
    def reached_nobody(self) -> bool:
        """Return True if neither a request nor a health check got to any member."""
        return not self.pool["reached"] and not any(log["health_checks"] for log in self.logs.values())

    def findings(self) -> list[Finding]:
        if self.pool["state"] not in ("", wire.OPEN):  # each path reports the listener itself
            return [checks.POOL_UNREACHABLE.about(self.listener)]
        unreached = [name for name in self.logs if name not in self.pool["reached"]]
        # Each of these would explain the next, so only the first that applies is reported.
        problems = (
            list(self._wrong_backends())
            or list(self._bad_requests(unreached))
            or list(self._wrong_port(unreached))
            or [*self._missing_members(unreached), *self._missing_health_checks()]
        )
        return problems or [checks.POOL_WORKS.about(self.listener, nodes=list(self.logs))]

    def _is_checked(self, name: str) -> bool:
        return self.port in self.logs[name]["health_checks"]

    def _may_be_checked(self, name: str) -> bool:
        """Return True if the member has health checks on a separate port, which does not show for which pool."""
        return bool(self.logs[name]["health_checks"].keys() - self.endpoint_ports)

    def _wrong_backends(self) -> Iterator[Finding]:
        pool, address = self.pool, self.pool["address"]
        if pool["wrong_backends"]:
            backends = pool["wrong_backends"]
            yield checks.POOL_WRONG_BACKEND.about(self.listener, address=address, port=self.port, backends=backends)
        if pool["ends_tls"]:
            yield checks.POOL_ENDS_TLS.about(self.listener, address=address, port=self.port)
        if pool["has_unknown_backend"]:
            yield checks.POOL_UNKNOWN_BACKEND.about(self.listener, address=address, port=self.port)

    def _bad_requests(self, unreached: Sequence[str]) -> Iterator[Finding]:
        nodes = [name for name in unreached if self.port in self.logs[name]["problems"]]
        if nodes:
            problem = self.logs[nodes[0]]["problems"][self.port]
            yield checks.POOL_SENDS_BAD_REQUESTS[problem["kind"]].about(
                self.listener, nodes=nodes, path=problem["path"]
            )

    def _wrong_port(self, unreached: Sequence[str]) -> Iterator[Finding]:
        nodes, ports = [], set()
        for name in unreached:
            unplanned_ports = self.logs[name]["health_checks"].keys() - self.planned_ports
            if unplanned_ports and not self._is_checked(name):
                nodes.append(name)
                ports |= unplanned_ports
        if nodes:
            check = checks.POOL_MAY_USE_NODE_PORT if self.endpoint["port_may_differ"] else checks.POOL_WRONG_PORT
            yield check.about(self.listener, nodes=nodes, found=min(ports), port=self.port)

    def _missing_members(self, unreached: Sequence[str]) -> Iterator[Finding]:
        pool = self.pool
        doubtful = [name for name in unreached if not self._is_checked(name)]
        missing = [name for name in doubtful if name in pool["unused"] or not self._may_be_checked(name)]
        if missing:
            yield checks.POOL_LACKS_NODES.about(self.listener, nodes=missing, address=pool["address"])
        elif pool["unused"]:
            yield checks.POOL_SKIPS_NODES.about(self.listener, nodes=pool["unused"])
        elif pool["state"]:
            check = checks.POOL_SOMETIMES_ANSWERS if pool["reached"] else checks.POOL_NEVER_ANSWERS
            yield check.about(self.listener, address=pool["address"])
        elif doubtful:
            yield checks.POOL_CHECKS_OTHER_PORT.about(self.listener, nodes=doubtful)

    def _missing_health_checks(self) -> Iterator[Finding]:
        pool = self.pool
        unchecked = [name for name in pool["reached"] if not self._is_checked(name) and not self._may_be_checked(name)]
        if unchecked and len(pool["members"]) > 1 and not pool["state"]:
            is_covered = set(unchecked) <= set(pool["covered_by_retries"])
            check = checks.NO_HEALTH_CHECK_WITH_RETRIES if is_covered else checks.NO_HEALTH_CHECK
            yield check.about(self.listener, nodes=unchecked)
