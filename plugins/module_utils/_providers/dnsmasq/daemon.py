"""dnsmasq's packaged service, with a drop-in for each cluster and section, and one for what they share."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatch
from functools import cached_property
from ipaddress import ip_network

from ..._core.addresses import ANYWHERE, as_address, family, of_family, within
from ..._core.ownership import SHARED
from ..._dns.rrsets import Key
from ..._host import files, system
from ..._host.daemon import AFTER_THE_NETWORK, RESTART_PAUSE, UNITS
from ..._host.dhcp.subnets import POOL_LEASE_SECONDS, subnets_of
from ..._host.dns.name_server import NameServer
from ..._host.entries import Entry, EntryT, dhcp_entries, dns_entries
from ..._host.files import Edits
from . import client_filter as dnsmasq_filter
from .client_filter import QueryFilter
from .config import (
    FOLDER,
    MAIN,
    SHARED_FILE,
    Option,
    foreign_options,
    host_records,
    options_in,
    our_entries,
    records_in,
    subnet_tag,
)

UNIT_DROP_IN = f"{UNITS}/dnsmasq.service.d/day0.conf"
LATE_ADDRESS_DROP_IN = f"{UNITS}/dnsmasq.service.d/day0-late-address.conf"
HOSTS_FILE = "/etc/hosts"
# What RHEL's and Ubuntu's packages set by themselves.
STOCK = {"user", "group", "conf-dir", "bind-interfaces", "local-service", "except-interface"}


def _is_loopback(option: Option) -> bool:
    return option.name == "interface" and option.fields == ["lo"]


def _is_stock(option: Option) -> bool:
    return option.name in STOCK or _is_loopback(option)


class Dnsmasq(NameServer[EntryT]):
    tool = "dnsmasq"

    def lines(self, entry: EntryT) -> list[str]:
        """This section's own drop-in."""
        raise NotImplementedError

    @property
    def path(self) -> str:
        return f"{FOLDER}/day0-{self.marker.owner}-{self.section}.conf"

    @cached_property
    def foreign(self) -> list[Option]:
        return foreign_options()

    def named(self, *names: str) -> list[Option]:
        return [option for option in self.foreign if option.name in names]

    def has_other_users(self) -> bool:
        return not all(_is_stock(option) for option in self.foreign)

    @property
    def is_borrowed(self) -> bool:
        return self.found("dnsmasq")["active"] or self.has_other_users()

    @property
    def is_started_by_us(self) -> bool:
        """Return True if dnsmasq was not running before we came. It then keeps our limits, whatever is added later."""
        return not self.found("dnsmasq")["active"]

    def require_usable(self) -> None:
        self.require_running_if_configured("dnsmasq")
        folders = [option.fields[0].rstrip("/") for option in self.named("conf-dir")]
        reads_folder = system.is_debian() or FOLDER in folders
        if os.path.exists(MAIN) and not reads_folder:
            raise self.refusal("drop_in", self.host, f"{MAIN} does not read {FOLDER}", f"add `conf-dir={FOLDER}` to it")

    def packages(self) -> Mapping[str, str]:
        # Debian's dnsmasq-base, which libvirt brings, has the program without the service.
        packages = {"/etc/init.d/dnsmasq" if system.is_debian() else "dnsmasq": "dnsmasq"}
        if self.query_filter():
            packages["nft"] = "nftables"
        return packages

    def packaged_units(self) -> Sequence[str]:
        return ("dnsmasq",)

    def units(self) -> Sequence[str]:
        return (dnsmasq_filter.UNIT, "dnsmasq") if self.query_filter() else ("dnsmasq",)

    def control(self, verb: str, unit: str) -> None:
        """Reload the filter, since a restart would leave the port open for a moment. A rollback may have removed it."""
        if unit != dnsmasq_filter.UNIT:
            super().control(verb, unit)
        elif os.path.exists(dnsmasq_filter.UNIT_FILE):
            super().control("reload-or-restart", unit)

    def shortfall(self) -> str | None:
        if self.query_filter() and not dnsmasq_filter.is_loaded():
            return "the filter for DNS queries is not loaded"
        return super().shortfall()

    def patterns(self) -> Sequence[str]:
        return (self.path, SHARED_FILE, UNIT_DROP_IN, LATE_ADDRESS_DROP_IN, *dnsmasq_filter.paths())

    def units_in_files(self) -> Mapping[str, bool]:
        shared = list(options_in(SHARED_FILE))
        binds = any(option.name in ("bind-dynamic", "bind-interfaces") for option in shared)
        was_started_by_us = (binds and not any(map(_is_loopback, shared))) or os.path.exists(UNIT_DROP_IN)
        return {"dnsmasq": not was_started_by_us} if os.path.exists(SHARED_FILE) else {}

    def entries_in_files(self) -> Iterable[Entry]:
        return our_entries([str(own.ip) for own in self.addresses if not own.is_loopback])

    def foreign_records(self) -> Iterator[tuple[Key, str, str]]:
        """Each with its value and its file, in the order in which dnsmasq prefers them."""
        options = list(self.foreign)
        for path in glob.glob(f"{FOLDER}/day0-*-dns.conf"):
            if path != self.path:
                options += options_in(path)
        for option in sorted(options, key=lambda option: option.name != "ptr-record"):
            for key, value in records_in(option):
                yield key, value, option.path
        hosts_files = [] if self.named("no-hosts") else [HOSTS_FILE]
        hosts_files += [option.fields[0] for option in self.named("addn-hosts")]
        for path in hosts_files:
            for line in (files.read(path) or "").splitlines():
                for key, value in host_records(line.partition("#")[0].split()):
                    yield key, value, path

    def others_questions(self) -> Iterable[Key]:
        return [key for key, __, __ in self.foreign_records()]

    def render(self) -> Mapping[str, str]:
        places = self._places()
        listening = [*self._binding(), *places]
        rendered = {SHARED_FILE: files.marked(SHARED, [*listening, *self._forwarding(), *self._ranges()])}
        if system.is_debian() and self.is_started_by_us:
            setting = "Environment=DNSMASQ_EXCEPT=lo"
            lines = ["# Keeps the service from making itself the host's resolver.", "[Service]", setting]
            rendered[UNIT_DROP_IN] = files.marked(SHARED, lines)
        if places and ("bind-interfaces" in listening or self.named("bind-interfaces")):
            retry = ["[Unit]", *AFTER_THE_NETWORK, "[Service]", "Restart=on-failure", RESTART_PAUSE]
            rendered[LATE_ADDRESS_DROP_IN] = files.marked(
                SHARED, ["# It exits if its address is not there yet.", *retry]
            )
        if query_filter := self.query_filter():
            rendered |= dnsmasq_filter.render(query_filter)
        if self.entry:
            rendered[self.path] = files.marked(self.marker, self.lines(self.entry))
        return rendered

    @property
    def _serves_only_its_host(self) -> bool:
        """As EL10's does, until any address or interface is named."""
        is_for_host = any(option.fields == ["host"] for option in self.named("local-service"))
        return is_for_host and not self.named("interface", "listen-address", "except-interface")

    def _listens_on(self) -> tuple[list[str], list[str]]:
        """Return the addresses and interfaces that we name. Naming any would restrict a dnsmasq that names none."""
        if not (self.is_started_by_us or self._serves_only_its_host or self.named("interface", "listen-address")):
            return [], []
        addresses = {address for tenant in dns_entries(self.all_tenants) for address in tenant["addresses"]}
        interfaces = {name for tenant in dhcp_entries(self.all_tenants) for name in tenant["interfaces"]}
        return sorted(addresses), sorted(interfaces)

    def _places(self) -> list[str]:
        addresses, interfaces = self._listens_on()
        return [*(f"listen-address={address}" for address in addresses), *(f"interface={name}" for name in interfaces)]

    def _binding(self) -> Iterator[str]:
        """It does not start with both `bind-interfaces` and `bind-dynamic`, and EL9's own file has the first."""
        if not self.is_started_by_us:
            if self._serves_only_its_host:
                yield from ["interface=lo"] if self.named("bind-dynamic") else ["interface=lo", "bind-interfaces"]
            return
        if not dns_entries(self.all_tenants):
            yield "port=0"
        if system.is_debian() and not self.named("bind-interfaces"):
            yield "bind-dynamic"
        elif not system.is_debian() and not self.named("bind-dynamic"):
            yield "bind-interfaces"

    def query_filter(self) -> QueryFilter | None:
        """Return the filter for the places where dnsmasq answers queries only because of us, if there are any."""
        dns_tenants = dns_entries(self.all_tenants)
        addresses, interfaces = self._listens_on()
        exempt: list[str] = []
        if self.is_started_by_us:
            if not dns_tenants:
                return None  # its DNS is turned off
        else:
            exempt = [field for option in self.named("listen-address") for field in option.fields if as_address(field)]
            served = [str(own.ip) for own, name in self.addresses.items() if self._is_named_by_the_site(name)]
            addresses = [address for address in addresses if address not in (*exempt, *served)]
            interfaces = [name for name in interfaces if not self._is_named_by_the_site(name)]
        if not addresses and not interfaces:
            return None
        clients = list(subnets_of(dhcp_entries(self.all_tenants)))
        for tenant in dns_tenants:
            # A cluster without the key was open to anyone, and only its own run may end that.
            clients += tenant["clients"] if tenant.get("limits_clients") else ANYWHERE
        return QueryFilter(addresses, interfaces, exempt, sorted(set(clients)))

    def _is_named_by_the_site(self, interface: str) -> bool:
        return any(fnmatch(interface, pattern) for option in self.named("interface") for pattern in option.fields)

    @property
    def has_own_upstream(self) -> bool:
        """Whether the site has chosen where other names are looked up, which is then not ours to change."""
        if self.named("no-resolv", "resolv-file") or (not self.is_started_by_us and self.host_resolvers):
            return True
        # `server=/domain/address` forwards that domain alone.
        return any(not option.fields[0].startswith("/") for option in self.named("server"))

    def _forwarding(self) -> list[str]:
        forwarders = dict.fromkeys(
            address for tenant in dns_entries(self.all_tenants) for address in tenant["forwarders"]
        )
        if not forwarders or self.has_own_upstream:
            return []
        servers = [f"server={address}" for address in forwarders]
        return ["no-resolv", *servers] if self.is_started_by_us else servers

    def is_declared(self, cidr: str) -> bool:
        """Whether the administrator has a range in this subnet, which then serves our reservations too."""
        for option in self.named("dhcp-range"):
            addresses = filter(None, map(as_address, option.fields))
            if "proxy" not in option.fields and any(within(address, cidr) for address in addresses):
                return True
        return False

    def _ranges(self) -> Iterator[str]:
        for cidr, pool in subnets_of(dhcp_entries(self.all_tenants)).items():
            if self.is_declared(cidr):
                continue
            network, tag = ip_network(cidr), subnet_tag(cidr)
            size = network.netmask if family(cidr) == 4 else network.prefixlen
            span = ",".join(pool) or f"{network.network_address},static"
            yield f"dhcp-range=set:{tag},{span},{size},{POOL_LEASE_SECONDS}"
            if not of_family(pool, network.version):
                yield f"dhcp-ignore=tag:{tag},tag:!known"

    def check(self, edits: Edits) -> None:
        with files.staged((MAIN, FOLDER), edits) as stage:
            command = ["dnsmasq", "--test", f"--conf-file={stage}{MAIN}"]
            if system.is_debian():
                command.append(f"--conf-dir={stage}{FOLDER},.dpkg-dist,.dpkg-old,.dpkg-new")
            self.require_accepted(system.attempt(*command), stage)
        if rules := edits.get(dnsmasq_filter.rules_path()):
            self.require_accepted(system.attempt("nft", "--check", "--file", "-", feed=rules))
