"""Reads dnsmasq's configuration."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._core.addresses import as_address
from ..._core.ownership import owner_in, short_hash
from ..._dns.rrsets import Key, address_type, plain_name, pointer_key
from ..._host import files

MAIN, FOLDER = "/etc/dnsmasq.conf", "/etc/dnsmasq.d"
SHARED_FILE = f"{FOLDER}/day0.conf"
IGNORED_SUFFIXES = (".dpkg-dist", ".dpkg-old", ".dpkg-new", ".rpmnew", ".rpmsave", ".rpmorig", "~")


class DnsmasqOption(NamedTuple):
    """One line, such as `name=field,field`."""

    name: str
    fields: list[str]
    path: str


def option_in(line: str, path: str) -> DnsmasqOption | None:
    """Parse one line of the file at `path`. Return None if it is empty or a comment."""
    name, __, value = re.sub(r"(^|\s)#.*", "", line).partition("=")
    if not name.strip():
        return None
    return DnsmasqOption(name.strip(), [field.strip() for field in value.split(",")], path)


def options_in(path: str) -> Iterator[DnsmasqOption]:
    for line in (files.read(path) or "").splitlines():
        option = option_in(line, path)
        if option:
            yield option


def owner_of(path: str) -> str | None:
    """Return the cluster whose ownership marker a file starts with, which is `*` for a shared file."""
    return owner_in(files.first_comment(files.read(path) or ""))


def unmanaged_options() -> list[DnsmasqOption]:
    """Return every option that the administrator or a package has set."""
    found = []
    paths = [MAIN, *glob.glob(f"{FOLDER}/*")]
    for path in paths:  # the list grows as files name others
        if path.endswith(IGNORED_SUFFIXES) or owner_of(path):
            continue
        for option in options_in(path):
            found.append(option)
            paths += [other for other in _files_named_by(option) if other not in paths]
    return found


def _files_named_by(option: DnsmasqOption) -> list[str]:
    if option.name == "conf-file":
        return [option.fields[0]]
    if option.name == "conf-dir":
        return glob.glob(f"{option.fields[0]}/*")
    return []


def short_name(name: str) -> str:
    return name.partition(".")[0].strip().lower()


def subnet_tag(cidr: str) -> str:
    """Return the tag that our range sets on the clients of a subnet."""
    return f"day0-{short_hash(cidr)}"


def domains_and_target(option: DnsmasqOption) -> tuple[list[str], str]:
    """Split a value such as `/one.example/two.example/192.0.2.1`."""
    parts = option.fields[0].split("/")
    return [plain_name(domain) for domain in parts[1:-1]], parts[-1]


def records_in(option: DnsmasqOption) -> Iterator[tuple[Key, str]]:
    """Yield the key and the value of each record that an option defines."""
    if option.name == "host-record":
        yield from host_records([field for field in option.fields if not field.isdigit()])  # a number is the TTL
    elif option.name in ("ptr-record", "cname") and len(option.fields) > 1:
        record_type = "PTR" if option.name == "ptr-record" else "CNAME"
        yield Key(plain_name(option.fields[0]), record_type), plain_name(option.fields[1])
    elif option.name == "address":
        domains, target = domains_and_target(option)
        address = as_address(target)
        if not address:
            return
        for domain in domains:
            name = domain.lstrip("*.")
            yield Key(name, address_type(address)), address
            yield Key(f"*.{name}", address_type(address)), address


def host_records(fields: list[str]) -> Iterator[tuple[Key, str]]:
    """Yield the records for a line of names and addresses. Each address answers in reverse with the first name."""
    names = [plain_name(field) for field in fields if not as_address(field)]
    if not names:
        return
    for address in filter(None, map(as_address, fields)):
        for name in names:
            yield Key(name, address_type(address)), address
        yield pointer_key(address), names[0]
