"""A cluster's load balancer on a Linux host.

Each cluster has an HAProxy service of its own, so that no other HAProxy is ever reloaded. When two or more hosts share
the listeners' addresses, each also runs keepalived. config.py and keepalived.py render the files from the state.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from ipaddress import ip_network

from ..._core import dependencies, sockets
from ..._core.addresses import family, of_family, within
from ..._core.changes import Changes
from ..._core.checks import haproxy
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._core.listener_sources import announce_closed_sources, report_closed_sources
from ..._host import commands, files, openings
from ..._host.daemon import DaemonProvider
from ..._host.files import Edits
from ..._host.systemd import UNITS
from . import config, keepalived
from .options import HaproxyOptions
from .state import HaproxyListener, HaproxyState, VrrpInstance

HIGHEST_PRIORITY = 200  # in VRRP, of the first host in `peers`


class HaproxyProvider(DaemonProvider[HaproxyState]):
    params: HaproxyOptions
    options_class = HaproxyOptions
    section = "load_balancer"
    tool = "haproxy"
    restart_verb = "reload-or-restart"

    def _unit(self, program: str) -> str:
        return f"day0-{program}-{self.marker.owner}"

    def _unit_path(self, program: str) -> str:
        return f"{UNITS}/{self._unit(program)}.service"

    def _config_path(self, program: str) -> str:
        extension = "cfg" if program == "haproxy" else "conf"
        return f"/etc/{program}/day0/{self.marker.owner}.{extension}"

    @property
    def _programs(self) -> list[str]:
        if not self.wanted:
            return []
        return ["haproxy", "keepalived"] if self.wanted["vrrp"] else ["haproxy"]

    def required_packages(self) -> Mapping[str, str]:
        return {program: program for program in self._programs}

    def packaged_units(self) -> Sequence[str]:
        return ("haproxy", "keepalived")

    def units(self) -> Sequence[str]:
        return [self._unit(program) for program in self._programs]

    def file_patterns(self) -> Sequence[str]:
        paths = []
        for program in self.packaged_units():
            paths += [self._config_path(program), self._unit_path(program)]
        return paths

    def desired_state(self) -> HaproxyState:
        listeners, networks = config.as_stored(self.params["listeners"]), self.params["networks"]
        _require_ranges(listeners)
        addresses = _addresses_of(listeners)
        instances, peers = [], []
        if self.params["peers"]:
            for version in sorted({family(address) for address in addresses}):
                instances.append(self._vrrp_instance(version, of_family(addresses, version)))
                peers += instances[-1]["peers"]
        else:
            missing = [address for address in addresses if not self.has_address(address)]
            if missing:
                self.report(haproxy.ADDRESS_MISSING.about(self.host, addresses=missing))
        ports = [f"{listener['port']}/tcp" for listener in listeners]
        return HaproxyState(
            cluster=self.cluster,
            section=self.section,
            roles=self.params["roles"],
            listeners=listeners,
            networks=networks,
            vrrp=instances,
            openings=openings.needed(ports, networks + addresses, ["haproxy_connect_any"], peers),
        )

    def _vrrp_instance(self, version: int, shared: list[str]) -> VrrpInstance:
        """Return this host's part in holding the shared addresses of one IP version."""
        peers = of_family(self.params["peers"], version)
        own = {str(address.ip): address for address in self.addresses_on(peers)}
        if len(own) != 1 or len(peers) < 2 or set(shared) & set(peers):
            raise FindingError(haproxy.NO_VRRP_ADDRESS.about(self.host, version=version, shared=shared))
        source, own_address = own.popitem()
        outside = [address for address in shared if not within(address, str(own_address.network))]
        if outside:
            raise FindingError(
                haproxy.SHARED_ADDRESS_OUTSIDE_NETWORK.about(self.host, addresses=outside, network=own_address.network)
            )
        return VrrpInstance(
            interface=self.addresses[own_address],
            source=source,
            peers=[peer for peer in peers if peer != source],
            addresses=shared,
            priority=HIGHEST_PRIORITY - peers.index(source),
        )

    def dependencies_in(self, state: HaproxyState) -> Iterable[Dependency]:
        for listener in state["listeners"]:
            for address in listener["addresses"]:
                yield dependencies.of_listener(address, listener["port"])
            for member in listener["members"]:
                yield dependencies.of_backend(member["name"], member["address"], listener["port"])

    def review(self, changes: Changes) -> None:
        if self.wanted and changes:
            for listener in self.wanted["listeners"]:
                self._require_port_is_free(listener)
            if self.stored:
                self._report_closed_sources(self.stored, self.wanted)
        super().review(changes)

    def _require_port_is_free(self, listener: HaproxyListener) -> None:
        """Report whoever else has the port. HAProxy would share it with another HAProxy without any error."""
        port, addresses = listener["port"], listener["addresses"]
        for other in self.other_states:
            for existing in other["listeners"]:
                if existing["port"] == port and set(existing["addresses"]) & set(addresses):
                    cluster = other["cluster"]
                    finding = haproxy.PORT_OF_OTHER_CLUSTER.about(
                        self.host, cluster=cluster, port=port, addresses=addresses
                    )
                    self.report_conflict_with(cluster, finding)
                    return
        self.require_free("tcp", port, addresses)

    def _report_closed_sources(self, stored: HaproxyState, wanted: HaproxyState) -> None:
        """Report a listener's first list of sources as a disruption, and announce who a later list leaves out."""
        old_listeners, nodes = {}, []
        for stored_listener in stored["listeners"]:
            old_listeners[stored_listener["port"]] = stored_listener
            nodes += [member["address"] for member in stored_listener["members"]]
        for listener in wanted["listeners"]:
            old = old_listeners.get(listener["port"])
            if not old:
                continue
            before = config.allowed_sources(old, stored["networks"])
            after = config.allowed_sources(listener, wanted["networks"])
            if old.get("sources") is None:
                report_closed_sources(self, listener["addresses"], listener["port"], before, after)
            else:
                announce_closed_sources(self, listener["port"], before, [*after, *nodes])

    def listening_ports(self) -> Iterable[tuple[str, int]]:
        if not self.wanted:
            return []
        return [("tcp", listener["port"]) for listener in self.wanted["listeners"]]

    def render(self) -> Mapping[str, str]:
        state = self.wanted
        if not state:
            return {}
        path = self._config_path("haproxy")
        rendered = {
            path: config.configuration(
                state["listeners"], state["networks"], _own_addresses(state), is_one_of_a_pair=bool(state["vrrp"])
            ),
            self._unit_path("haproxy"): config.unit(self.cluster, path),
        }
        if state["vrrp"]:
            path = self._config_path("keepalived")
            rendered[path] = keepalived.configuration(self.cluster, state["vrrp"], self._unit("haproxy"))
            rendered[self._unit_path("keepalived")] = keepalived.unit(self.cluster, self._unit("keepalived"), path)
        return {path: files.marked(self.marker, lines) for path, lines in rendered.items()}

    def check_files(self, edits: Edits) -> None:
        with files.staged([self._config_path(program) for program in self.packaged_units()], edits) as stage:
            for program in self._programs:
                option = "-c" if program == "haproxy" else "-t"
                self.require_accepted(
                    commands.attempt(program, option, "-f", stage + self._config_path(program)), stage
                )


def _require_ranges(listeners: Iterable[HaproxyListener]) -> None:
    """Refuse a source that is no IP range, since HAProxy would look it up as a host name."""
    for listener in listeners:
        for source in listener.get("sources") or ():
            try:
                ip_network(source)
            except ValueError:
                raise FindingError(haproxy.SOURCE_IS_NO_RANGE.about(listener["name"], source=source)) from None


def _addresses_of(listeners: Iterable[HaproxyListener]) -> list[str]:
    addresses = []
    for listener in listeners:
        addresses += listener["addresses"]
    return list(dict.fromkeys(addresses))


def _own_addresses(state: HaproxyState) -> list[str]:
    """Return the addresses from which the load balancer's own hosts connect to its listeners."""
    addresses = _addresses_of(state["listeners"])
    for instance in state["vrrp"]:
        addresses += [instance["source"], *instance["peers"]]
    if not state["vrrp"]:
        addresses += [sockets.source_address(address) or address for address in addresses]
    return sorted(set(addresses))
