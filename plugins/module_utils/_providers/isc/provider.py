"""DHCP reservations in ISC dhcpd, IPv4 only.

Each cluster has a file with its reservations. A shared file includes those, and declares the subnets that the server
lacks. A dhcpd that serves others gains one include of the shared file. Otherwise the program runs under a service of
our own. `config.py` renders the text, and `existing_config.py` reads the unmanaged configuration.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from ipaddress import ip_network

from ..._core.checks import host_dhcp
from ..._core.ownership import SHARED, owner_in
from ..._dhcp import policy
from ..._host import commands, files, packages
from ..._host.dhcp.server import HostDhcpServer
from ..._host.dhcp.state import DhcpState, interfaces_of, nodes_by_address, pools_by_subnet
from ..._host.files import Edits
from ..._host.includes import Include
from ..._host.state import StateKey
from ..._host.systemd import UNITS, unit_lines
from . import config
from .existing_config import DEBIAN_DEFAULTS, FOLDER, MAIN, OUR_FOLDER, IscConfiguration, listening_interfaces

SHARED_FILE = f"{OUR_FOLDER}/dhcpd.conf"
OWN_UNIT = "day0-dhcpd"
OWN_UNIT_FILE = f"{UNITS}/{OWN_UNIT}.service"


def _overlaps(cidr: str, others: Iterable[str]) -> bool:
    return any(ip_network(cidr).overlaps(ip_network(other)) for other in others)


def _packaged_unit() -> str:
    return "isc-dhcp-server" if packages.is_debian() else "dhcpd"


class IscDhcp(HostDhcpServer):
    tool = "isc"
    families = (4,)
    package_not_found = host_dhcp.ISC_PACKAGE_NOT_FOUND

    @cached_property
    def unmanaged(self) -> IscConfiguration:
        return IscConfiguration()

    @property
    def _hosts_path(self) -> str:
        return f"{OUR_FOLDER}/{self.marker.owner}.hosts"

    # The state.

    def desired_state(self) -> DhcpState:
        self.require_running_if_configured(_packaged_unit())
        state = self.without_unmanaged(super().desired_state(), self.unmanaged.reservations())
        state["file"] = self._hosts_path
        # dhcpd gives an address in a range to any client, even if it is reserved.
        policy.require_outside_pools(self, nodes_by_address(state), self.unmanaged.pools(), MAIN)
        for cidr, pool in pools_by_subnet([state]).items():
            if pool and _overlaps(cidr, self.unmanaged.subnets):
                self.report(host_dhcp.POOL_IN_UNMANAGED_SUBNET.about(cidr, path=MAIN))
        if self.has_other_users():
            self._require_listening_on(state["interfaces"])
        return state

    def _require_listening_on(self, interfaces: list[str]) -> None:
        listening = listening_interfaces()
        if listening is None:
            return
        missing = sorted(set(interfaces) - set(listening))
        if missing:
            self.report(
                host_dhcp.NOT_LISTENING_ON_INTERFACE.about(
                    self.host, interfaces=missing, setting="INTERFACESv4", path=DEBIAN_DEFAULTS
                )
            )

    def served_clusters(self) -> Iterator[StateKey]:
        for path in glob.glob(f"{OUR_FOLDER}/*.hosts"):
            owner = owner_in(files.first_comment(files.read(path) or ""))
            if owner:
                yield StateKey(owner, self.section)

    # The package and the services.

    def has_other_users(self) -> bool:
        return bool(self.unmanaged.subnets)

    def runs_without_us(self) -> bool:
        return self.has_other_users()  # dhcpd exits when it has no subnet

    def required_packages(self) -> Mapping[str, str]:
        return {"dhcpd": "isc-dhcp-server" if packages.is_debian() else "dhcp-server"}

    def packaged_units(self) -> Sequence[str]:
        return (_packaged_unit(),)

    def units(self) -> Sequence[str]:
        return self.packaged_units() if self.has_other_users() else (OWN_UNIT,)

    def units_in_files(self) -> Mapping[str, bool]:
        return {_packaged_unit(): True} if os.path.exists(SHARED_FILE) and self.has_other_users() else {}

    # The files.

    def file_patterns(self) -> Sequence[str]:
        return (SHARED_FILE, self._hosts_path, OWN_UNIT_FILE)

    def unmanaged_files(self) -> Iterable[str]:
        return (MAIN,)

    def includes(self) -> Sequence[Include]:
        return [Include(MAIN, f'include "{SHARED_FILE}"; # {SHARED}')] if self.has_other_users() else []

    def render(self) -> Mapping[str, str]:
        rendered = {}
        if self.wanted:
            rendered[self.wanted["file"]] = files.marked(self.marker, config.hosts(self.wanted))
        includes = [f'include "{state["file"]}";' for state in self.section_states]
        rendered[SHARED_FILE] = files.marked(SHARED, [*self._subnet_lines(), *includes])
        if not self.has_other_users():
            rendered[OWN_UNIT_FILE] = files.marked(SHARED, self._own_unit_lines())
        return rendered

    def _subnet_lines(self) -> Iterator[str]:
        states = self.section_states
        pools = pools_by_subnet(states)
        interfaces = interfaces_of(states)
        # dhcpd ignores an interface that no subnet covers, even if it only gets a relay's requests there.
        local = [str(own.network) for own, name in self.addresses.items() if own.version == 4 and name in interfaces]
        pools |= {cidr: [] for cidr in local if not _overlaps(cidr, pools)}
        for cidr, pool in pools.items():
            if not _overlaps(cidr, self.unmanaged.subnets):
                yield from config.subnet(cidr, pool, states)

    def _own_unit_lines(self) -> list[str]:
        interfaces = " ".join(interfaces_of(self.section_states))
        leases = "/var/lib/dhcp/dhcpd.leases" if packages.is_debian() else "/var/lib/dhcpd/dhcpd.leases"
        return unit_lines(
            "DHCP reservations of day0.network",
            f"ExecStartPre=/usr/bin/touch {leases}",
            f"ExecStart=/usr/sbin/dhcpd -4 -f -q --no-pid -cf {SHARED_FILE} -lf {leases} {interfaces}",
            "Restart=on-failure",  # dhcpd exits if its interface has no address yet
            "RestartSec=5",
        )

    def check_files(self, edits: Edits) -> None:
        if not self.section_states:
            return
        with files.staged((FOLDER,), edits, parent=FOLDER) as stage:  # AppArmor lets dhcpd read only there
            path = stage + (MAIN if self.has_other_users() else SHARED_FILE)
            self.require_accepted(commands.attempt("dhcpd", "-4", "-t", "-cf", path), stage)
