"""Judges what a rehearsal saw of the balancer's pools."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils._core import wire
from ...module_utils._core.findings import Finding, fault, format_list, passed, skipped
from ...module_utils._core.results import Heard, PoolWalk
from ...module_utils._probes.balancer_files import CHECK, no_health_check
from ...module_utils._probes.questions import Endpoint, Expectations

CHECKED = "checked every 10 s or more often"
SILENCE = Heard(checks={}, complaints={}, greetings=[])


class JudgedPool:
    def __init__(self, walk: PoolWalk, running: Mapping[str, Heard], cluster: Expectations) -> None:
        """`running` is what the listeners on running nodes heard."""
        self.walk, self.port, self.subject = walk, str(walk["port"]), f"tcp/{walk['port']}"
        self.endpoint: Endpoint = next(entry for entry in cluster["endpoints"] if entry["port"] == walk["port"])
        self.heard = {name: walk["heard"].get(name) or running.get(name, SILENCE) for name in walk["members"]}
        self.pool_ports = {str(entry["port"]) for entry in cluster["endpoints"]}
        self.planned = {str(port) for flow in cluster["flows"] for port in flow["ports"]} | self.pool_ports

    @property
    def heard_nothing(self) -> bool:
        return not self.walk["reached"] and not any(heard["checks"] for heard in self.heard.values())

    def _is_checked(self, name: str) -> bool:
        return self.port in self.heard[name]["checks"]

    def _may_be_checked(self, name: str) -> bool:
        """On a port of its own, which does not tell for which pool."""
        return bool(self.heard[name]["checks"].keys() - self.pool_ports)

    def findings(self) -> list[Finding]:
        if self.walk["state"] not in ("", wire.OPEN):  # each walker reports the front end itself
            return [skipped(CHECK, self.subject, "its front end cannot be reached", "mend that first")]
        if found := list(self._problems()):
            return found
        return [passed(CHECK, self.subject, f"the balancer uses or checks each of {format_list(self.heard)}")]

    def _problems(self) -> Iterator[Finding]:
        walk, subject = self.walk, self.subject
        unreached = [name for name in self.heard if name not in walk["reached"]]
        complaints = {name: said for name in unreached if (said := self.heard[name]["complaints"].get(self.port))}
        knocks = {
            name: self.heard[name]["checks"].keys() - self.planned for name in unreached if not self._is_checked(name)
        }
        astray = {name: min(ports) for name, ports in knocks.items() if ports}
        if walk["strays"]:
            fix = f"have it pass TCP through to port {self.port} of the right nodes, and to nothing else"
            yield fault(CHECK, subject, f"calls through {walk['address']} lead to {format_list(walk['strays'])}", fix)
        elif complaints:
            message = f"{format_list(complaints)} would refuse what the balancer sends: {min(complaints.values())}"
            fix = "pass TCP as it is, with no PROXY header, and use the health check in requests/load_balancer.md"
            yield fault(CHECK, subject, message, fix)
        elif astray:
            message = (
                f"the balancer calls {format_list(astray)} on port {min(astray.values())}, and never on {self.port}"
            )
            make = skipped if self.endpoint["port_may_differ"] else fault
            yield make(CHECK, subject, message, f"have it lead to {self.port}")
        else:
            yield from self._membership(unreached)

    def _membership(self, unreached: list[str]) -> Iterator[Finding]:
        walk, subject = self.walk, self.subject
        unsure = [name for name in unreached if not self._is_checked(name)]
        missing = [name for name in unsure if name in walk["unused"] or not self._may_be_checked(name)]
        if missing:
            message = f"its pool lacks {format_list(missing)}: no call and no health check gets there"
            yield fault(
                CHECK, subject, message, f"add them, {CHECKED}, and let the balancer reach them: {self.endpoint['why']}"
            )
        elif walk["unused"]:
            message = (
                f"the balancer checks {format_list(walk['unused'])}, and sends no call there even when no other is up"
            )
            yield fault(
                CHECK,
                subject,
                message,
                f"look at that member's weight, state and expected answer, and have it {CHECKED}",
            )
        elif walk["state"]:
            message = (
                f"{'some ' * bool(walk['reached'])}calls through {walk['address']} are accepted and never answered"
            )
            fix = (
                "look for a pool that is not in TCP mode, a member that is no node, a rule that rejects, or a small MTU"
            )
            yield fault(CHECK, subject, message, fix)
        elif unsure:
            message = f"{format_list(unsure)} is checked on another port, which does not tell that it is in this pool"
            yield skipped(CHECK, subject, message, "name the balancer's host in `load_balancer.host`")
        unchecked = [name for name in walk["reached"] if not (self._is_checked(name) or self._may_be_checked(name))]
        if unchecked and len(walk["members"]) > 1 and not walk["state"]:
            yield no_health_check(subject, unchecked, is_forgiving=set(unchecked) <= set(walk["forgiving"]))
