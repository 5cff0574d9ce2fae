"""DHCP reservations in Kea.

A Kea that serves others gains an include in each list that we add to. An unused one is pointed at a configuration of
ours, since an include could not also give it an interface. All clusters share these files. `objects.py` renders their
content, `config.py` and `existing_config.py` read the unmanaged configuration, and `leases.py` reads the leases.
"""

from __future__ import annotations

import glob
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ..._core.addresses import family, within
from ..._core.checks import host_dhcp
from ..._core.findings import Finding, FindingError
from ..._core.ownership import SHARED, OwnershipMarker
from ..._dhcp.policy import ExistingReservation
from ..._host import commands, files, packages
from ..._host.dhcp.server import HostDhcpServer, ServerLease
from ..._host.dhcp.state import (
    DhcpState,
    dhcp_states,
    interfaces_of,
    nodes_by_address,
    pools_by_subnet,
    reservations_of,
)
from ..._host.files import Edits
from ..._host.includes import Include, lines_in
from ..._host.state import StateKey
from ..._host.systemd import UNITS
from . import config, objects
from .config import KeaObject, KeaToken
from .existing_config import IN_SUBNET, KeaConfiguration, KeaSubnet, ignores_subnet_reservations
from .leases import KeaLease, active_leases, lease_files
from .objects import JsonObject
from .release import KeaRelease

FOLDER = "/etc/kea"
OUR_FOLDER = f"{FOLDER}/day0"
VERSIONS = (4, 6)
MATCH_CLIENT_ID = "match-client-id"
# In our own files, as `_as_json` lays them out.
DOMAIN_OPTION = re.compile(r'"name": "domain-name",\s*"data": "(.*?)"')
IPV4_MAC, IPV6_MAC = (re.compile(rf'"hw-address": "(.*?)",\s*"{key}":') for key in ("ip-address", "ip-addresses"))
UNNAMED_CLUSTER = "a cluster with IPv6 only"


class KeaAddition(NamedTuple):
    """A file of ours, and the place at which the unmanaged configuration includes it."""

    path: str
    text: str
    place: KeaToken

    @classmethod
    def to(cls, holder: KeaObject, key: str, value: object, name: str) -> KeaAddition:
        """Return the file that adds to the head of the holder's list, or adds the key itself if the holder lacks it."""
        if key not in holder or not isinstance(value, list):
            return cls(f"{OUR_FOLDER}/{name}.key.json", f'"{key}": {_as_json(value)},', holder.opening)
        text = ",\n".join(map(_as_json, value))
        if holder[key]:
            text += ","
        return cls(f"{OUR_FOLDER}/{name}.json", text, holder[key].opening)


class KeaDhcp(HostDhcpServer):
    tool = "kea"
    package_not_found = host_dhcp.KEA_PACKAGE_NOT_FOUND

    @cached_property
    def unmanaged(self) -> dict[int, KeaConfiguration]:
        """Return the packaged services' configurations, by address family."""
        return {version: KeaConfiguration(_packaged_path(version), version) for version in VERSIONS}

    @cached_property
    def releases(self) -> dict[int, KeaRelease]:
        return {version: KeaRelease(_program(version), _package(version)) for version in VERSIONS}

    @property
    def versions(self) -> list[int]:
        """Return the address families that the clusters need."""
        return sorted(set(map(family, pools_by_subnet(self.section_states))))

    def _unmanaged_subnet(self, cidr: str) -> KeaSubnet | None:
        return self.unmanaged[family(cidr)].subnet(cidr)

    # The state.

    def desired_state(self) -> DhcpState:
        state = super().desired_state()
        cidrs = list(pools_by_subnet([state]))
        for version in sorted(set(map(family, cidrs))):
            if self.unmanaged[version].is_in_use:
                self._require_joinable(version, state)
        existing: list[ExistingReservation] = []
        for cidr in cidrs:
            existing += self.unmanaged[family(cidr)].reservations(cidr)
        return self.without_unmanaged(state, existing)

    def _require_joinable(self, version: int, state: DhcpState) -> None:
        """Report what would keep the state from working in a Kea that serves others."""
        unmanaged = self.unmanaged[version]
        self.require_running_if_configured(_unit(version))
        if not unmanaged.is_readable:
            raise FindingError(
                host_dhcp.KEA_CONFIGURATION_UNREADABLE.about(self.host, path=unmanaged.path, program=_program(version))
            )
        nodes = nodes_by_address(state)
        for cidr, pool in pools_by_subnet([state]).items():
            if family(cidr) != version:
                continue
            unmanaged.require_usable_subnet(self, cidr, nodes, has_pool=bool(pool))
            subnet = unmanaged.subnet(cidr)
            if subnet is None or version == 6:
                continue
            if any(within(address, cidr) for address in nodes):
                self._require_matching_by_mac(subnet)
            if subnet.sets_boot_file and "boot_files" in state:
                self.report(host_dhcp.KEA_SUBNET_SETS_BOOT_FILE.about(cidr, path=subnet.path))
        missing = sorted(set(state["interfaces"]) - unmanaged.interfaces)
        if missing and "*" not in unmanaged.interfaces:
            self.report(
                host_dhcp.NOT_LISTENING_ON_INTERFACE.about(
                    self.host, interfaces=missing, setting="interfaces", path=unmanaged.path
                )
            )

    def _require_matching_by_mac(self, subnet: KeaSubnet) -> None:
        """Refuse to join an IPv4 subnet that matches by client identifier, since a node's changes as it installs.

        Kea can match by MAC alone only for a whole subnet. That gives one address to machines that share a MAC, so it
        is the administrator's decision.
        """
        if subnet.settings.get(MATCH_CLIENT_ID) is False or self._adds_matching_by_mac(subnet):
            return
        if self._has_added("reservations", subnet):
            self.report(host_dhcp.KEA_STILL_MATCHES_CLIENT_ID.about(subnet.cidr, path=subnet.path))
            return
        finding = self._need_for_client_ids(subnet)
        self.report(finding or host_dhcp.KEA_MATCHES_CLIENT_ID.about(subnet.cidr, path=subnet.path))

    def _need_for_client_ids(self, subnet: KeaSubnet) -> Finding | None:
        """Return the reason why not even `force` may have this subnet match by MAC alone, if there is one."""
        if subnet.settings.get(MATCH_CLIENT_ID):
            return host_dhcp.KEA_ASKED_TO_MATCH_CLIENT_ID.about(subnet.cidr, path=subnet.path)
        lease_counts = Counter(lease.mac for lease in self._leases[4] if within(lease.address, subnet.cidr))
        for mac, count in lease_counts.items():
            if count > 1:
                return host_dhcp.KEA_NEEDS_CLIENT_ID.about(subnet.cidr, path=subnet.path, mac=mac)
        return None

    def _adds_matching_by_mac(self, subnet: KeaSubnet) -> bool:
        """Return True if we have the subnet match by MAC alone. `force` decides that once, when we join the subnet."""
        if family(subnet.cidr) == 6 or MATCH_CLIENT_ID in subnet.settings:
            return False
        if self._has_added("reservations", subnet):
            return self._has_added("matching", subnet)
        is_ours = any(wanted["cidr"] == subnet.cidr for wanted in self.params["subnets"])
        return self.force and is_ours and not self._need_for_client_ids(subnet)

    def _has_added(self, part: str, subnet: KeaSubnet) -> bool:
        """Return True if an earlier run added this part to the subnet, even if its file or its include is gone."""
        prefix = f"{OUR_FOLDER}/{_file_name(part, subnet)}."
        if any(prefix in line for path in self.unmanaged_files() for line in lines_in(path)):
            return True
        return not self.store.is_unfinished and bool(glob.glob(f"{prefix}*"))

    def served_clusters(self) -> Iterator[StateKey]:
        """Yield the clusters in our files. A DHCPv4 reservation or pool has its cluster as the domain name."""
        text = "".join(files.read(path) or "" for path in glob.glob(f"{OUR_FOLDER}/*"))
        for cluster in set(DOMAIN_OPTION.findall(text)):
            yield StateKey(OwnershipMarker(cluster).owner, self.section)
        # A DHCPv6 reservation has no domain name, so only its MAC tells whether a known cluster has it.
        unclaimed = set(IPV6_MAC.findall(text)) - set(IPV4_MAC.findall(text))
        unclaimed -= {node["mac"] for node in reservations_of(dhcp_states([self.stored, *self.other_states]))}
        our_macs = {node["mac"] for node in self.params["reservations"]}
        if unclaimed & our_macs:
            yield self.store.key
        # While our own change is unfinished, an unclaimed reservation is one that we were removing.
        if unclaimed - our_macs and not self.store.is_unfinished:
            yield StateKey(UNNAMED_CLUSTER, self.section)

    # The packages and the services.

    def required_packages(self) -> Mapping[str, str]:
        return {_program(version): _package(version) for version in self.versions}

    def packaged_units(self) -> Sequence[str]:
        return [_unit(version) for version in VERSIONS]

    def units(self) -> Sequence[str]:
        return [_unit(version) for version in self.versions]

    def has_other_users(self) -> bool:
        return any(configuration.is_in_use for configuration in self.unmanaged.values())

    def units_in_files(self) -> Mapping[str, bool]:
        units = {}
        for version in VERSIONS:
            has_additions = bool(glob.glob(f"{OUR_FOLDER}/*[a-z]{version}[.-]*json"))  # so it served others
            if has_additions or os.path.exists(_own_path(version)):
                units[_unit(version)] = has_additions
        return units

    # The files.

    def file_patterns(self) -> Sequence[str]:
        return (f"{OUR_FOLDER}/*", f"{UNITS}/kea-dhcp*.service.d/day0.conf")

    def unmanaged_files(self) -> Iterable[str]:
        return dict.fromkeys(path for version in VERSIONS for path in config.files_of(_packaged_path(version)))

    def includes(self) -> Sequence[Include]:
        return [
            Include(addition.place.path, f'<?include "{addition.path}"?> // {SHARED}', addition.place.end)
            for addition in self._additions()
        ]

    def render(self) -> Mapping[str, str]:
        rendered = {addition.path: files.marked(SHARED, [addition.text], "//") for addition in self._additions()}
        for version in self.versions:
            if self.unmanaged[version].is_in_use:
                continue
            path = _own_path(version)
            rendered[path] = files.marked(SHARED, [_as_json({f"Dhcp{version}": self._own_server(version)})], "//")
            start = ["[Service]", "ExecStart=", f"ExecStart=/usr/sbin/{_program(version)} -c {path}"]
            rendered[f"{UNITS}/{_unit(version)}.service.d/day0.conf"] = files.marked(SHARED, start)
        return rendered

    def _additions(self) -> Iterator[KeaAddition]:
        for version in self.versions:
            unmanaged = self.unmanaged[version]
            if not unmanaged.interfaces:
                continue
            subnets, classes = self._new_subnets(version), self._classes(version)
            if subnets:
                yield KeaAddition.to(unmanaged.server, unmanaged.subnets_key, subnets, f"subnets{version}")
            if classes:
                yield KeaAddition.to(unmanaged.server, "client-classes", classes, f"classes{version}")
            for subnet in filter(None, map(unmanaged.subnet, pools_by_subnet(self.section_states))):
                yield from self._additions_to(subnet)

    def _additions_to(self, subnet: KeaSubnet) -> Iterator[KeaAddition]:
        reservations = objects.reservations(subnet.cidr, self.section_states)
        if not reservations:
            return
        yield KeaAddition.to(subnet.declaration, "reservations", reservations, _file_name("reservations", subnet))
        if self._adds_matching_by_mac(subnet):
            yield KeaAddition.to(subnet.declaration, MATCH_CLIENT_ID, False, _file_name("matching", subnet))

    def _own_server(self, version: int) -> JsonObject:
        listening: JsonObject = {"interfaces": interfaces_of(self.section_states)}
        if self.releases[version].can_retry_sockets:  # the link may come up late
            listening |= {"service-sockets-max-retries": 60, "service-sockets-retry-wait-time": 1000}
        server: JsonObject = {"interfaces-config": listening, "lease-database": {"type": "memfile"}}
        classes = self._classes(version)
        if classes:
            server["client-classes"] = classes
        return server | {f"subnet{version}": self._new_subnets(version)}

    @property
    def _class_keys(self) -> objects.KeaClassKeys:
        """Return the keys for a pool's boot classes. Finding them may ask a repository, so that waits for a need."""
        if any(state["pool"] and "boot_files" in state for state in self.section_states):
            return self.releases[4].class_keys
        return objects.FORMER_CLASS_KEYS

    def _classes(self, version: int) -> list[JsonObject]:
        return list(objects.classes(self.section_states, self._class_keys)) if version == 4 else []

    def _new_subnets(self, version: int) -> list[JsonObject]:
        """Return the declarations of the subnets that the unmanaged configuration lacks."""
        unmanaged, states = self.unmanaged[version], self.section_states
        subnets = []
        for cidr, pool in pools_by_subnet(states).items():
            if family(cidr) != version or unmanaged.subnet(cidr):
                continue
            interfaces = list(self.addresses_on([cidr]).values())
            subnet = objects.subnet(cidr, pool, states, interfaces, self._class_keys)
            if unmanaged.is_in_use and ignores_subnet_reservations(unmanaged.server):
                subnet[IN_SUBNET] = True  # or it would inherit the server's setting
            subnets.append(subnet)
        return subnets

    def check_files(self, edits: Edits) -> None:
        roots = (FOLDER, *(path for path in self.unmanaged_files() if not path.startswith(FOLDER)))
        with files.staged(roots, edits, parent=FOLDER) as stage:  # AppArmor lets Kea read only there
            for version in self.versions:
                path = _packaged_path(version) if self.unmanaged[version].is_in_use else _own_path(version)
                # The folder may be closed to all but Kea's user and group, and AppArmor holds root to that too.
                result = commands.attempt(_program(version), "-t", stage + path, groups=[os.stat(FOLDER).st_gid])
                self.require_accepted(result, stage)

    # Leases.

    @cached_property
    def _leases(self) -> dict[int, list[KeaLease]]:
        return {version: active_leases(lease_files(self.unmanaged[version], version)) for version in VERSIONS}

    def leases(self) -> Iterator[ServerLease]:
        for cidr in pools_by_subnet(self.section_states):
            # A subnet's id changes when its declaration passes between the administrator and us.
            is_ours = self._unmanaged_subnet(cidr) is None
            our_id = str(objects.subnet_id(cidr))
            for lease in self._leases[family(cidr)]:
                if within(lease.address, cidr):
                    yield ServerLease(
                        lease.address, lease.mac, is_in_former_subnet=(lease.subnet_id == our_id) != is_ours
                    )

    def lease_files(self) -> list[str]:
        return [path for version in self.versions for path in lease_files(self.unmanaged[version], version)]


def _program(version: int) -> str:
    return f"kea-dhcp{version}"


def _unit(version: int) -> str:
    return f"kea-dhcp{version}-server" if packages.is_debian() else f"kea-dhcp{version}"


def _package(version: int) -> str:
    """Return the package's name. Debian has one for each service, with the same name."""
    return _unit(version) if packages.is_debian() else "kea"


def _packaged_path(version: int) -> str:
    return f"{FOLDER}/kea-dhcp{version}.conf"


def _own_path(version: int) -> str:
    """Return the path of our own configuration. It has the packaged name, by which AppArmor knows the pid file."""
    return f"{OUR_FOLDER}/kea-dhcp{version}.conf"


def _file_name(part: str, subnet: KeaSubnet) -> str:
    """Return the name, without its extension, of the file that adds this part to an unmanaged subnet."""
    return f"{part}{family(subnet.cidr)}-{subnet.cidr.replace('/', '_')}"


def _as_json(value: object) -> str:
    return json.dumps(value, indent=1)
