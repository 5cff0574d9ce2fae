"""The cluster's load balancer: an HAProxy of its own, so that no other is ever reloaded, and keepalived when two or
more hosts share the address."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ... import files, system
from ...addresses import family, of_family, within
from ...arguments import COMMON, entries, flag, text, texts
from ...changes import Changes
from ...files import Edits
from ...findings import listed
from ...marks import short_hash
from .. import openings
from ..daemon import UNITS, Daemon, unit_lines
from ..ledger import Entry

# A member leaves or rejoins a pool within 30 s of its health changing, as OpenShift requires.
PREAMBLE = """\
global
  log /dev/log local0 notice
  user haproxy
  group haproxy
defaults
  mode tcp
  log global
  option dontlognull
  option redispatch
  retries 3
  timeout connect 10s
  timeout client 1h
  timeout server 1h
  timeout check 5s
  default-server inter 5s fall 3 rise 2""".splitlines()


class HAProxy(Daemon):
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
        ),
        "networks": texts(),
        "peers": texts(),
    }

    def _unit(self, program: str) -> str:
        return f"day0-{program}-{self.mark.owner}"

    def _config(self, program: str) -> str:
        return f"/etc/{program}/day0/{self.mark.owner}.{'cfg' if program == 'haproxy' else 'conf'}"

    @property
    def programs(self) -> list[str]:
        return [] if not self.entry else ["haproxy", "keepalived"] if self.entry["vrrp"] else ["haproxy"]

    def packages(self) -> Mapping[str, str]:
        return {program: program for program in self.programs}

    def packaged_units(self) -> Sequence[str]:
        return ("haproxy", "keepalived")

    def units(self) -> Sequence[str]:
        return [self._unit(program) for program in self.programs]

    def patterns(self) -> Sequence[str]:
        return [
            path
            for name in self.packaged_units()
            for path in (self._config(name), f"{UNITS}/{self._unit(name)}.service")
        ]

    def request(self) -> Entry:
        params = self.params
        addresses = list(
            dict.fromkeys(address for listener in params["listeners"] for address in listener["addresses"])
        )
        vrrp = list(self._vrrp(addresses)) if params["peers"] else []
        if not vrrp and (absent := [address for address in addresses if address not in system.own_addresses()]):
            fix = "give the host that address, or name a group of two hosts so that keepalived holds it"
            self.fault("address", self.host, f"it does not have the endpoint's address {listed(absent)}", fix)
        ports = [f"{listener['port']}/tcp" for listener in params["listeners"]] + ["vrrp"] * bool(vrrp)
        return {
            "listeners": params["listeners"],
            "networks": params["networks"],
            "vrrp": vrrp,
            "openings": openings.needed(ports, params["networks"] + addresses, ["haproxy_connect_any"]),
        }

    def _vrrp(self, addresses: list[str]) -> Iterator[Entry]:
        """One election for each family, by unicast, so that it cannot collide with a neighbour's on the segment."""
        for version in sorted(set(map(family, addresses))):
            peers, held = of_family(self.params["peers"], version), of_family(addresses, version)
            own = {str(address.ip): (name, address.network) for address, name in system.addresses_on(peers).items()}
            if len(own) != 1 or len(peers) < 2 or set(held) & set(peers):
                message = f"keepalived needs an IPv{version} address for each host, apart from {listed(held)}"
                raise self.refusal("address", self.host, message, "list each host in `nodes`, with role `other`")
            ((source, (interface, network)),) = own.items()
            if strays := [address for address in held if not within(address, str(network))]:
                raise self.refusal(
                    "address", self.host, f"{listed(strays)} is not on its network {network}", "choose one that is"
                )
            others = [peer for peer in peers if peer != source]
            yield {
                "interface": interface,
                "source": source,
                "peers": others,
                "addresses": held,
                "priority": 200 - peers.index(source),
            }

    def review(self, changes: Changes) -> None:
        """HAProxy shares a port with another HAProxy without complaint, so look first."""
        for listener in self.entry["listeners"] if self.entry and changes else ():
            taken = [
                other["cluster"]
                for other in self.ledger.others.values()
                for theirs in other["listeners"]
                if theirs["port"] == listener["port"] and set(theirs["addresses"]) & set(listener["addresses"])
            ]
            if taken:
                message = (
                    f"the cluster {taken[0]} already has tcp/{listener['port']} on {listed(listener['addresses'])}"
                )
                self.fault("conflict", self.host, message, "give each cluster an address of its own")
            else:
                self.require_free("tcp", listener["port"], listener["addresses"])
        super().review(changes)

    def listening(self) -> Iterable[tuple[str, int]]:
        return [("tcp", listener["port"]) for listener in (self.entry["listeners"] if self.entry else ())]

    def render(self) -> Mapping[str, str]:
        if not (entry := self.entry):
            return {}
        config, unit = self._config("haproxy"), self._unit("haproxy")
        rendered = {
            config: [*PREAMBLE, *(line for listener in entry["listeners"] for line in _listen(listener, entry))],
            f"{UNITS}/{unit}.service": unit_lines(
                f"Load balancer of {self.cluster}",
                "Type=notify",
                f"ExecStart=/usr/sbin/haproxy -Ws -f {config}",
                "ExecReload=/bin/kill -USR2 $MAINPID",  # old workers keep their connections until those end
                "KillMode=mixed",
                "SuccessExitStatus=143",
                "Restart=always",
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
            )
        return {path: files.marked(self.mark, lines) for path, lines in rendered.items()}

    def _keepalived(self, entry: Entry) -> Iterator[str]:
        yield from ("global_defs {", "  vrrp_version 3", "  enable_script_security", "  script_user root", "}")
        check = f"/usr/bin/systemctl is-active --quiet {self._unit('haproxy')}"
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


def _listen(listener: Entry, entry: Entry) -> Iterator[str]:
    port = listener["port"]
    yield f"listen {listener['name']}-{port}"
    # `transparent` lets the standby bind an address that it does not hold yet.
    yield from (f"  bind {address}:{port}" + " transparent" * bool(entry["vrrp"]) for address in listener["addresses"])
    yield f"  balance {'source' if listener['sticky'] else 'roundrobin'}"
    if listener["inside_only"]:
        yield f"  tcp-request connection reject unless {{ src {' '.join(entry['networks'])} }}"
    if listener["health_path"]:
        yield f"  option httpchk GET {listener['health_path']}"
    check = "check check-ssl verify none" if listener["health_path"] else "check"
    yield from (f"  server {member['name']} {member['address']}:{port} {check}" for member in listener["members"])
