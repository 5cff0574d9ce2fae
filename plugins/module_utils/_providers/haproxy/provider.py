"""The cluster's load balancer: an HAProxy of its own, so that no other is ever reloaded, and keepalived when two or
more hosts share the address."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from ipaddress import ip_network
from typing import TypedDict

from ..._core import dependencies, sockets
from ..._core.addresses import family, of_family, within
from ..._core.arguments import COMMON, entries, flag, text, texts
from ..._core.changes import Changes
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError, format_list
from ..._core.listener_sources import announce_closed_sources, report_closed_sources
from ..._core.ownership import short_hash
from ..._host import files, openings, system
from ..._host.daemon import RESTART_PAUSE, UNITS, Daemon, unit_lines
from ..._host.entries import BalancerEntry, Election, Listener
from ..._host.files import Edits
from ..._host.provider import HostOptions
from .config import allowed_sources, configuration


class HaproxyArguments(TypedDict):
    listeners: list[Listener]
    networks: list[str]
    peers: list[str]


class HaproxyOptions(HostOptions, HaproxyArguments):
    pass


class HAProxy(Daemon[BalancerEntry]):
    params: HaproxyOptions
    section = "load_balancer"
    tool = "haproxy"
    restart_verb = "reload-or-restart"
    arguments = {
        **COMMON,
        "listeners": entries(
            name=text(required=True),
            port={"type": "int", "required": True},
            addresses=texts(required=True),
            members=entries(name=text(required=True), address=text(required=True)),
            health_path=text(),
            sticky=flag(),
            inside_only=flag(),
            sources=texts(default=None),
        ),
        "networks": texts(),
        "peers": texts(),
    }

    def _unit(self, program: str) -> str:
        return f"day0-{program}-{self.marker.owner}"

    def _config(self, program: str) -> str:
        extension = "cfg" if program == "haproxy" else "conf"
        return f"/etc/{program}/day0/{self.marker.owner}.{extension}"

    @property
    def programs(self) -> list[str]:
        if not self.entry:
            return []
        return ["haproxy", "keepalived"] if self.entry["vrrp"] else ["haproxy"]

    def packages(self) -> Mapping[str, str]:
        return {program: program for program in self.programs}

    def packaged_units(self) -> Sequence[str]:
        return ("haproxy", "keepalived")

    def units(self) -> Sequence[str]:
        return [self._unit(program) for program in self.programs]

    def patterns(self) -> Sequence[str]:
        paths = []
        for program in self.packaged_units():
            paths += [self._config(program), f"{UNITS}/{self._unit(program)}.service"]
        return paths

    def request(self) -> BalancerEntry:
        listeners, networks = self.params["listeners"], self.params["networks"]
        addresses = list(dict.fromkeys(address for listener in listeners for address in listener["addresses"]))
        self._require_ranges(listeners)
        ports = [f"{listener['port']}/tcp" for listener in listeners]
        elections = []
        if self.params["peers"]:
            versions = sorted({family(address) for address in addresses})
            elections = [self._election(version, of_family(addresses, version)) for version in versions]
        elif absent := [address for address in addresses if not self.has_address(address)]:
            fix = "give the host that address, or name a group of two hosts so that keepalived holds it"
            self.fault("address", self.host, f"it does not have the endpoint's address {format_list(absent)}", fix)
        peers = [peer for election in elections for peer in election["peers"]]
        return {
            "cluster": self.cluster,
            "section": self.section,
            "roles": self.params["roles"],
            "listeners": listeners,
            "networks": networks,
            "vrrp": elections,
            "openings": openings.needed(ports, networks + addresses, ["haproxy_connect_any"], peers),
        }

    def _require_ranges(self, listeners: Iterable[Listener]) -> None:
        """Refuse a source that is no IP range, since HAProxy would look it up as a host name."""
        for listener in listeners:
            for source in listener.get("sources") or ():
                try:
                    ip_network(source)
                except ValueError:
                    message = f"The listener {listener['name']} has the source `{source}`, which is not an IP range"
                    raise FindingError("input.value", "sources", message, "write it as in 192.0.2.0/24") from None

    def dependencies_in(self, entry: BalancerEntry) -> Iterable[Dependency]:
        for listener in entry["listeners"]:
            for address in listener["addresses"]:
                yield dependencies.of_listener(address, listener["port"])
            for member in listener["members"]:
                yield dependencies.of_backend(member["name"], member["address"], listener["port"])

    def _election(self, version: int, shared: list[str]) -> Election:
        """It is by unicast, so that it cannot collide with a neighbour's on the segment."""
        peers = of_family(self.params["peers"], version)
        own = {str(address.ip): address for address in self.addresses_on(peers)}
        if len(own) != 1 or len(peers) < 2 or set(shared) & set(peers):
            message = f"keepalived needs an IPv{version} address for each host, apart from {format_list(shared)}"
            raise self.refusal("address", self.host, message, "list each host in `nodes`, with role `other`")
        source, own_address = own.popitem()
        if strays := [address for address in shared if not within(address, str(own_address.network))]:
            message = f"{format_list(strays)} is not on its network {own_address.network}"
            raise self.refusal("address", self.host, message, "choose one that is")
        return {
            "interface": self.addresses[own_address],
            "source": source,
            "peers": [peer for peer in peers if peer != source],
            "addresses": shared,
            "priority": 200 - peers.index(source),
        }

    def review(self, changes: Changes) -> None:
        if self.entry and changes:
            for listener in self.entry["listeners"]:
                self._require_room_for(listener)
            self._report_closed_paths(self.entry)
        super().review(changes)

    def _report_closed_paths(self, entry: BalancerEntry) -> None:
        """Report a listener's first list of sources as a disruption, and announce who a later list leaves out."""
        stored = self.ledger.entry
        if not stored:
            return
        old_listeners = {old["port"]: old for old in stored["listeners"]}
        nodes = [member["address"] for old in stored["listeners"] for member in old["members"]]
        for listener in entry["listeners"]:
            old = old_listeners.get(listener["port"])
            if not old:
                continue
            before = allowed_sources(old, stored["networks"])
            after = allowed_sources(listener, entry["networks"])
            if old.get("sources") is None:
                report_closed_sources(self, listener["addresses"], listener["port"], before, after)
            else:
                announce_closed_sources(self, listener["port"], before, [*after, *nodes])

    def _own_addresses(self, entry: BalancerEntry) -> list[str]:
        """Return the addresses from which the load balancer's own hosts connect to its listeners."""
        addresses = [address for listener in entry["listeners"] for address in listener["addresses"]]
        for election in entry["vrrp"]:
            addresses += [election["source"], *election["peers"]]
        if not entry["vrrp"]:
            addresses += [sockets.source_address(address) or address for address in addresses]
        return sorted(set(addresses))

    def _require_room_for(self, listener: Listener) -> None:
        """HAProxy shares a port with another HAProxy without complaint, so look first."""
        port, addresses = listener["port"], listener["addresses"]
        for other in self.other_tenants:
            for theirs in other["listeners"]:
                if theirs["port"] == port and set(theirs["addresses"]) & set(addresses):
                    message = f"the cluster {other['cluster']} already has tcp/{port} on {format_list(addresses)}"
                    self.conflict_with(other["cluster"], message, "give each cluster an address of its own")
                    return
        self.require_free("tcp", port, addresses)

    def listening(self) -> Iterable[tuple[str, int]]:
        if not self.entry:
            return []
        return [("tcp", listener["port"]) for listener in self.entry["listeners"]]

    def render(self) -> Mapping[str, str]:
        if not (entry := self.entry):
            return {}
        config, unit = self._config("haproxy"), self._unit("haproxy")
        own_addresses, is_a_pair = self._own_addresses(entry), bool(entry["vrrp"])
        rendered = {
            config: configuration(entry["listeners"], entry["networks"], own_addresses, is_one_of_a_pair=is_a_pair),
            f"{UNITS}/{unit}.service": unit_lines(
                f"Load balancer of {self.cluster}",
                "Type=notify",
                f"ExecStart=/usr/sbin/haproxy -Ws -f {config}",
                "ExecReload=/bin/kill -USR2 $MAINPID",  # old workers keep their connections until those end
                "KillMode=mixed",
                "SuccessExitStatus=143",
                "Restart=always",
                RESTART_PAUSE,
            ),
        }
        if entry["vrrp"]:
            config, name = self._config("keepalived"), self._unit("keepalived")
            rendered[config] = list(self._keepalived(entry))
            rendered[f"{UNITS}/{name}.service"] = unit_lines(
                f"Holder of the endpoints of {self.cluster}",
                f"RuntimeDirectory={name}",
                f"ExecStart=/usr/sbin/keepalived -n -P -f {config} -p /run/{name}/main.pid -r /run/{name}/vrrp.pid",
                "ExecReload=/bin/kill -HUP $MAINPID",
                "KillMode=process",
                "Restart=always",
                RESTART_PAUSE,
            )
        return {path: files.marked(self.marker, lines) for path, lines in rendered.items()}

    def _keepalived(self, entry: BalancerEntry) -> Iterator[str]:
        yield from ("global_defs {", "  vrrp_version 3", "  enable_script_security", "  script_user root", "}")
        # SELinux lets keepalived read /proc, and forbids it systemctl.
        check = f"/bin/sh -c 'grep -qsF /{self._unit('haproxy')}.service /proc/[0-9]*/cgroup'"
        yield from ("vrrp_script haproxy {", f'  script "{check}"', "  interval 1", "}")
        for election in entry["vrrp"]:
            yield f"vrrp_instance ipv{family(election['source'])} {{"
            yield f"  interface {election['interface']}"
            yield f"  virtual_router_id {int(short_hash(self.cluster), 16) % 255 + 1}"
            yield f"  priority {election['priority']}"
            yield from ("  state BACKUP", "  nopreempt", "  advert_int 0.5", f"  unicast_src_ip {election['source']}")
            for block, lines in (
                ("unicast_peer", election["peers"]),
                ("virtual_ipaddress", election["addresses"]),
                ("track_script", ["haproxy"]),
            ):
                yield from (f"  {block} {{", *(f"    {line}" for line in lines), "  }")
            yield "}"

    def check(self, edits: Edits) -> None:
        with files.staged([self._config(program) for program in self.packaged_units()], edits) as stage:
            for program in self.programs:
                option = "-c" if program == "haproxy" else "-t"
                self.require_accepted(system.attempt(program, option, "-f", stage + self._config(program)), stage)
