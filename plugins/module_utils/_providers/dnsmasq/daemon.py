"""dnsmasq's packaged service, which the providers in `dhcp.py` and `dns.py` share.

Each cluster and section has a drop-in of its own. One more drop-in has what they share: where dnsmasq listens, its
forwarders and its DHCP ranges. If dnsmasq was running before we came, we only add to what it does. Wherever it answers
DNS queries only because of us, the table in `client_filter.py` limits them to the clusters' clients.
"""

from __future__ import annotations

import glob
import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatch
from functools import cached_property
from ipaddress import ip_network
from typing import NamedTuple

from ..._core.addresses import ANYWHERE, as_address, family, of_family, within
from ..._core.checks import host_dns
from ..._core.findings import FindingError
from ..._core.ownership import SHARED
from ..._dhcp.leases import POOL_LEASE_SECONDS
from ..._dns.rrsets import Key
from ..._host import files, nft, packages
from ..._host.dhcp.state import dhcp_states, interfaces_of, pools_by_subnet
from ..._host.dns.daemon import DnsDaemon
from ..._host.dns.state import dns_states, merged
from ..._host.files import Edits
from ..._host.state import StateKey, StateT
from ..._host.systemd import AFTER_THE_NETWORK, RESTART_PAUSE, UNITS
from . import checker, client_filter, config
from .client_filter import QueryFilter
from .config import FOLDER, MAIN, SHARED_FILE, DnsmasqOption

UNIT = "dnsmasq"
UNIT_DROP_IN = f"{UNITS}/dnsmasq.service.d/day0.conf"
LATE_ADDRESS_DROP_IN = f"{UNITS}/dnsmasq.service.d/day0-late-address.conf"
HOSTS_FILE = "/etc/hosts"
# What RHEL's and Ubuntu's packages set by themselves.
PACKAGED_OPTIONS = {"user", "group", "conf-dir", "bind-interfaces", "local-service", "except-interface"}


class DnsmasqLeaseLine(NamedTuple):
    mac: str  # in a DHCPv6 lease, this field has the client's IAID
    address: str
    name: str


def _is_loopback(option: DnsmasqOption) -> bool:
    return option.name == "interface" and option.fields == ["lo"]


class DnsmasqProvider(DnsDaemon[StateT]):
    tool = "dnsmasq"

    @abstractmethod
    def drop_in_lines(self, state: StateT) -> list[str]:
        """Return the lines of the drop-in for this cluster and section."""

    @property
    def drop_in_path(self) -> str:
        return f"{FOLDER}/day0-{self.marker.owner}-{self.section}.conf"

    # The unmanaged configuration.

    @cached_property
    def unmanaged_options(self) -> list[DnsmasqOption]:
        return config.unmanaged_options()

    def options_named(self, *names: str) -> list[DnsmasqOption]:
        """Return the unmanaged options that have one of these names."""
        return [option for option in self.unmanaged_options if option.name in names]

    def has_other_users(self) -> bool:
        return not all(option.name in PACKAGED_OPTIONS or _is_loopback(option) for option in self.unmanaged_options)

    @property
    def has_other_clients(self) -> bool:
        return not self.is_started_by_us or self.has_other_users()

    @property
    def is_started_by_us(self) -> bool:
        """Return True if dnsmasq was not running before we came. It then keeps our limits, whatever is added later."""
        return not self.original_status(UNIT)["active"]

    @property
    def has_own_upstream(self) -> bool:
        """Return True if the administrator has chosen where other names are looked up, so we must not change that."""
        if self.options_named("no-resolv", "resolv-file") or (not self.is_started_by_us and self.host_resolvers):
            return True
        # `server=/domain/address` forwards that domain alone.
        return any(not option.fields[0].startswith("/") for option in self.options_named("server"))

    def require_usable(self) -> None:
        """Refuse a dnsmasq that we may not start, or that would not read our files."""
        self.require_running_if_configured(UNIT)
        folders = [option.fields[0].rstrip("/") for option in self.options_named("conf-dir")]
        reads_folder = packages.is_debian() or FOLDER in folders  # Debian's service names it on the command line
        if os.path.exists(MAIN) and not reads_folder:
            raise FindingError(
                host_dns.DNSMASQ_IGNORES_DROP_INS.about(self.host, section=self.section, path=MAIN, folder=FOLDER)
            )

    def unmanaged_range_in(self, cidr: str) -> DnsmasqOption | None:
        """Return the administrator's range in this subnet, if there is one. It serves our reservations too."""
        for option in self.options_named("dhcp-range"):
            addresses = filter(None, map(as_address, option.fields))
            if "proxy" not in option.fields and any(within(address, cidr) for address in addresses):
                return option
        return None

    def unmanaged_records(self) -> Iterator[tuple[Key, str, str]]:
        """Yield the key, value and file of each record that is not this drop-in's, in dnsmasq's order of preference."""
        options = list(self.unmanaged_options)
        for path in glob.glob(f"{FOLDER}/day0-*-dns.conf"):
            if path != self.drop_in_path:
                options += config.options_in(path)
        for option in sorted(options, key=lambda option: option.name != "ptr-record"):
            for key, value in config.records_in(option):
                yield key, value, option.path
        hosts_files = [] if self.options_named("no-hosts") else [HOSTS_FILE]
        hosts_files += [option.fields[0] for option in self.options_named("addn-hosts")]
        for path in hosts_files:
            for line in (files.read(path) or "").splitlines():
                for key, value in config.host_records(line.partition("#")[0].split()):
                    yield key, value, path

    def unmanaged_keys(self) -> Iterable[Key]:
        return [key for key, __, __ in self.unmanaged_records()]

    # Leases. dnsmasq also answers DNS queries from them.

    @property
    def lease_file(self) -> str:
        default = "/var/lib/misc/dnsmasq.leases" if packages.is_debian() else "/var/lib/dnsmasq/dnsmasq.leases"
        return next((option.fields[0] for option in self.options_named("dhcp-leasefile")), default)

    def lease_lines(self) -> Iterator[DnsmasqLeaseLine]:
        for line in (files.read(self.lease_file) or "").splitlines():
            fields = line.split()
            if len(fields) >= 5:  # the expiry, these three, and the client's identifier
                yield DnsmasqLeaseLine(*fields[1:4])

    # The packages and the services.

    def required_packages(self) -> Mapping[str, str]:
        # Debian's dnsmasq-base, which libvirt brings, has the program without the service.
        required = {"/etc/init.d/dnsmasq" if packages.is_debian() else "dnsmasq": "dnsmasq"}
        if self.query_filter():
            required["nft"] = "nftables"
        return required

    def packaged_units(self) -> Sequence[str]:
        return (UNIT,)

    def units(self) -> Sequence[str]:
        return (client_filter.UNIT, UNIT) if self.query_filter() else (UNIT,)

    def control(self, verb: str, unit: str) -> None:
        if unit != client_filter.UNIT:
            super().control(verb, unit)
        elif os.path.exists(client_filter.UNIT_FILE):  # a rollback may have removed it
            super().control("reload-or-restart", unit)  # a restart would leave the port open for a moment

    def drift(self) -> str | None:
        if self.query_filter() and not client_filter.is_loaded():
            return "the filter for DNS queries is not loaded"
        return super().drift()

    def units_in_files(self) -> Mapping[str, bool]:
        if not os.path.exists(SHARED_FILE):
            return {}
        shared = list(config.options_in(SHARED_FILE))
        binds = any(option.name in ("bind-dynamic", "bind-interfaces") for option in shared)
        was_started_by_us = (binds and not any(map(_is_loopback, shared))) or os.path.exists(UNIT_DROP_IN)
        return {UNIT: not was_started_by_us}

    def served_clusters(self) -> Iterator[StateKey]:
        for section in ("dhcp", "dns"):
            for path in glob.glob(f"{FOLDER}/day0-*-{section}.conf"):
                owner = config.owner_of(path)
                if owner:
                    yield StateKey(owner, section)

    # The files.

    def file_patterns(self) -> Sequence[str]:
        return (self.drop_in_path, SHARED_FILE, UNIT_DROP_IN, LATE_ADDRESS_DROP_IN, *client_filter.paths())

    def render(self) -> Mapping[str, str]:
        addresses, interfaces = self._listening_places()
        places = [
            *(f"listen-address={address}" for address in addresses),
            *(f"interface={name}" for name in interfaces),
        ]
        binding = self._binding_lines()
        rendered = {
            SHARED_FILE: files.marked(SHARED, [*binding, *places, *self._forwarding_lines(), *self._range_lines()])
        }
        if packages.is_debian() and self.is_started_by_us:
            comment = "# Keeps the service from making itself the host's resolver."
            rendered[UNIT_DROP_IN] = files.marked(SHARED, [comment, "[Service]", "Environment=DNSMASQ_EXCEPT=lo"])
        if places and ("bind-interfaces" in binding or self.options_named("bind-interfaces")):
            comment = "# It exits if its address is not there yet."
            retry = ["[Unit]", *AFTER_THE_NETWORK, "[Service]", "Restart=on-failure", RESTART_PAUSE]
            rendered[LATE_ADDRESS_DROP_IN] = files.marked(SHARED, [comment, *retry])
        query_filter = self.query_filter()
        if query_filter:
            rendered |= client_filter.render(query_filter)
        if self.wanted:
            rendered[self.drop_in_path] = files.marked(self.marker, self.drop_in_lines(self.wanted))
        return rendered

    def check_files(self, edits: Edits) -> None:
        self.require_accepted(checker.check(edits))
        ruleset = edits.get(client_filter.rules_path())
        if ruleset:
            self.require_accepted(nft.check(ruleset))

    @property
    def _serves_only_its_host(self) -> bool:
        """Return True if dnsmasq listens only on loopback until an address or interface is named, as on EL10."""
        is_for_host = any(option.fields == ["host"] for option in self.options_named("local-service"))
        return is_for_host and not self.options_named("interface", "listen-address", "except-interface")

    def _listening_places(self) -> tuple[list[str], list[str]]:
        """Return the addresses and interfaces that we name. Naming any would restrict a dnsmasq that names none."""
        names_some = bool(self.options_named("interface", "listen-address"))
        if not (self.is_started_by_us or self._serves_only_its_host or names_some):
            return [], []
        addresses = merged(state["addresses"] for state in dns_states(self.all_states))
        return sorted(addresses), interfaces_of(dhcp_states(self.all_states))

    def _binding_lines(self) -> list[str]:
        # dnsmasq does not start with both `bind-interfaces` and `bind-dynamic`, and EL9's own file has the first.
        if not self.is_started_by_us:
            if not self._serves_only_its_host:
                return []
            return ["interface=lo"] if self.options_named("bind-dynamic") else ["interface=lo", "bind-interfaces"]
        lines = [] if dns_states(self.all_states) else ["port=0"]
        if packages.is_debian() and not self.options_named("bind-interfaces"):
            lines.append("bind-dynamic")
        elif not packages.is_debian() and not self.options_named("bind-dynamic"):
            lines.append("bind-interfaces")
        return lines

    def _forwarding_lines(self) -> list[str]:
        forwarders = merged(state["forwarders"] for state in dns_states(self.all_states))
        if not forwarders or self.has_own_upstream:
            return []
        servers = [f"server={address}" for address in forwarders]
        return ["no-resolv", *servers] if self.is_started_by_us else servers

    def _range_lines(self) -> Iterator[str]:
        """Yield a range for each subnet that has none. Without a pool, it ignores the clients that are not reserved."""
        for cidr, pool in pools_by_subnet(dhcp_states(self.all_states)).items():
            if self.unmanaged_range_in(cidr):
                continue
            subnet, tag = ip_network(cidr), config.subnet_tag(cidr)
            size = subnet.netmask if family(cidr) == 4 else subnet.prefixlen
            span = ",".join(pool) or f"{subnet.network_address},static"
            yield f"dhcp-range=set:{tag},{span},{size},{POOL_LEASE_SECONDS}"
            if not of_family(pool, subnet.version):
                yield f"dhcp-ignore=tag:{tag},tag:!known"

    def query_filter(self) -> QueryFilter | None:
        """Return the filter for the places where dnsmasq answers queries only because of us, if there are any."""
        with_dns = dns_states(self.all_states)
        if self.is_started_by_us and not with_dns:
            return None  # its DNS is turned off
        addresses, interfaces = self._listening_places()
        exempt: list[str] = []
        if not self.is_started_by_us:
            for option in self.options_named("listen-address"):
                exempt += filter(as_address, option.fields)
            served = [str(own.ip) for own, name in self.addresses.items() if self._is_unmanaged_interface(name)]
            addresses = [address for address in addresses if address not in (*exempt, *served)]
            interfaces = [name for name in interfaces if not self._is_unmanaged_interface(name)]
        if not addresses and not interfaces:
            return None
        clients = set(pools_by_subnet(dhcp_states(self.all_states)))
        for state in with_dns:
            # An earlier release left this cluster's DNS open to anyone, and only the cluster's own run may end that.
            clients.update(state["clients"] if state.get("limits_clients") else ANYWHERE)
        return QueryFilter(addresses, interfaces, exempt, sorted(clients))

    def _is_unmanaged_interface(self, interface: str) -> bool:
        """Return True if the administrator has dnsmasq listen on this interface."""
        patterns = merged(option.fields for option in self.options_named("interface"))
        return any(fnmatch(interface, pattern) for pattern in patterns)
