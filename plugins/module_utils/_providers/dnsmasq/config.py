"""Reads dnsmasq's configuration: the site's, and what we wrote there."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator
from ipaddress import ip_address, ip_network
from typing import NamedTuple

from ..._core.addresses import ANYWHERE, as_address, family, within
from ..._core.ownership import owner_in, short_hash
from ..._dns.rrsets import Key, plain_name
from ..._host import files
from ..._host.entries import DhcpEntry, Entry, bare_dhcp_entry, bare_dns_entry
from .client_filter import stored_clients

MAIN, FOLDER = "/etc/dnsmasq.conf", "/etc/dnsmasq.d"
SHARED_FILE = f"{FOLDER}/day0.conf"
NOT_READ = (".dpkg-dist", ".dpkg-old", ".dpkg-new", ".rpmnew", ".rpmsave", ".rpmorig", "~")


class Option(NamedTuple):
    name: str
    fields: list[str]
    path: str


def options_in(path: str) -> Iterator[Option]:
    for line in (files.read(path) or "").splitlines():
        name, __, value = re.sub(r"(^|\s)#.*", "", line).partition("=")
        if name.strip():
            yield Option(name.strip(), [field.strip() for field in value.split(",")], path)


def _files_named_by(option: Option) -> list[str]:
    if option.name == "conf-file":
        return [option.fields[0]]
    if option.name == "conf-dir":
        return glob.glob(f"{option.fields[0]}/*")
    return []


def foreign_options() -> list[Option]:
    """Every option that the administrator or a package set."""
    found = []
    paths = [MAIN, *glob.glob(f"{FOLDER}/*")]
    for path in paths:  # it grows as files name others
        if path.endswith(NOT_READ) or files.first_comment(files.read(path) or "").startswith("day0:"):
            continue
        for option in options_in(path):
            found.append(option)
            paths += [other for other in _files_named_by(option) if other not in paths]
    return found


def subnet_tag(cidr: str) -> str:
    return f"day0-{short_hash(cidr)}"


def domains_and_target(option: Option) -> tuple[list[str], str]:
    """From a value such as `/one.example/two.example/192.0.2.1`."""
    parts = option.fields[0].split("/")
    return [plain_name(domain) for domain in parts[1:-1]], parts[-1]


def _address_type(address: str) -> str:
    return "A" if family(address) == 4 else "AAAA"


def records_in(option: Option) -> Iterator[tuple[Key, str]]:
    if option.name == "host-record":
        yield from host_records([field for field in option.fields if not field.isdigit()])
    elif option.name in ("ptr-record", "cname") and len(option.fields) > 1:
        kind = "PTR" if option.name == "ptr-record" else "CNAME"
        yield Key(plain_name(option.fields[0]), kind), plain_name(option.fields[1])
    elif option.name == "address":
        domains, target = domains_and_target(option)
        if address := as_address(target):
            for domain in domains:
                name = domain.lstrip("*.")
                yield Key(name, _address_type(address)), address
                yield Key(f"*.{name}", _address_type(address)), address


def host_records(fields: list[str]) -> Iterator[tuple[Key, str]]:
    names = [plain_name(field) for field in fields if not as_address(field)]
    if not names:
        return
    for address in filter(None, map(as_address, fields)):
        for name in names:
            yield Key(name, _address_type(address)), address
        yield Key(ip_address(address).reverse_pointer, "PTR"), names[0]


def our_entries(own_addresses: list[str]) -> Iterator[Entry]:
    """Each cluster's entries, as far as the shared file depends on them."""
    shared = list(options_in(SHARED_FILE))

    def values(name: str) -> list[str]:
        return [option.fields[0] for option in shared if option.name == name]

    for path in sorted(glob.glob(f"{FOLDER}/day0-*.conf")):
        cluster = owner_in(files.first_comment(files.read(path) or ""))
        if cluster and path.endswith("-dns.conf"):
            dns = bare_dns_entry(cluster, values("listen-address") or own_addresses, [], values("server"))
            dns["records"] = [[*key, value] for option in options_in(path) for key, value in _stated_in(option)]
            clients = stored_clients()
            if clients is not None:
                dns["clients"], dns["limits_clients"] = clients, not set(clients) & set(ANYWHERE)
            yield dns
        elif cluster:
            dhcp = bare_dhcp_entry(cluster, [name for name in values("interface") if name != "lo"])
            _read_dhcp(dhcp, list(options_in(path)), [option for option in shared if option.name == "dhcp-range"])
            yield dhcp


def _stated_in(option: Option) -> Iterator[tuple[Key, str]]:
    """Without the records that an option only brings with it."""
    for key, value in records_in(option):
        is_implied = (
            key.type == "PTR" if option.name == "host-record" else option.name == "address" and "*" not in key.name
        )
        if not is_implied:
            yield key, value


def _read_dhcp(entry: DhcpEntry, options: list[Option], ranges: list[Option]) -> None:
    told_names = {option.fields[0]: option.fields[2].strip('"') for option in options if option.fields[1:2] == ["12"]}
    for mac, *middle, __ in (option.fields for option in options if option.name == "dhcp-host"):
        name = told_names.get(f"tag:day0-{mac.replace(':', '')}")
        if name:
            entry.setdefault("nameless", []).append(mac)
        addresses = list(filter(None, map(as_address, middle)))
        entry["reservations"].append({"name": name or middle[-1], "mac": mac, "addresses": addresses})
    reserved = [address for host in entry["reservations"] for address in host["addresses"]]
    for __, first, last, size, __ in (option.fields for option in ranges):
        cidr = str(ip_network(f"{first}/{size}", strict=False))
        has_the_pool = any(option.fields[0] == f"tag:{subnet_tag(cidr)}" for option in options)
        if has_the_pool:
            entry["pool"] = [first, last]
        if has_the_pool or any(within(address, cidr) for address in reserved):
            entry["subnets"].append({"cidr": cidr, "gateway": None})
