"""A small DNS client, so that a host needs no library."""

from __future__ import annotations

import os
import re
import socket
import struct
from ipaddress import ip_address
from pathlib import Path
from typing import Callable, NamedTuple

from .._core import wire

TYPES = {"A": 1, "NS": 2, "CNAME": 5, "SOA": 6, "PTR": 12, "MX": 15, "TXT": 16, "AAAA": 28, "SRV": 33}
CNAME = TYPES["CNAME"]
EMPTY, NXDOMAIN, REFUSED = "an empty answer", "NXDOMAIN", "REFUSED"
CODES = {0: EMPTY, 2: "SERVFAIL", 3: NXDOMAIN, 5: REFUSED}
MOST_HOPS = 8  # along a chain of CNAMEs
HEADER_SIZE = 12
RECURSION_DESIRED, TRUNCATED = 0x0100, 0x02
COMPRESSION_POINTER = 0xC0
RESOLV_CONF = Path("/etc/resolv.conf")
QuerySender = Callable[[str, bytes, bool], bytes]  # takes the server, the query and whether to use TCP


class Answer(NamedTuple):
    """What a DNS server says about one name and type."""

    values: tuple[str, ...]
    status: str  # why there are no values
    answered: bool = True  # False if no reply came

    @property
    def is_certain(self) -> bool:
        """Return True if the server knows the answer, even if that is only that there is no record."""
        return self.status in (EMPTY, NXDOMAIN)

    @property
    def name_exists(self) -> bool:
        """Return True if the name exists, even with no record of this type or with only other names below it."""
        return self.status == EMPTY

    def __str__(self) -> str:
        return " and ".join(self.values) or self.status


class _WireRecord(NamedTuple):
    name: str
    type_number: int
    value: str


def system_resolvers() -> list[str]:
    """Return the DNS servers that this machine is set to use."""
    try:
        text = RESOLV_CONF.read_text(errors="replace")
    except FileNotFoundError:
        return []
    return re.findall(r"^nameserver\s+([\da-f.:]+)\s*$", text, re.MULTILINE)


def send(server: str, query: bytes, tcp: bool, seconds: float = wire.TIMEOUT) -> bytes:
    """Send one query to port 53, and return the reply. Raise OSError if none comes."""
    if not tcp:
        return wire.exchange(server, 53, query, seconds)
    with socket.create_connection((server, 53), seconds) as connection, connection.makefile("rb") as stream:
        connection.sendall(struct.pack("!H", len(query)) + query)
        length = stream.read(2)
        if len(length) < 2:
            raise ConnectionRefusedError
        return stream.read(int.from_bytes(length, "big"))


def resolve(server: str, name: str, kind: str, *, tcp: bool = False, via: QuerySender = send) -> Answer:
    """Look up the records of one type. Follow CNAMEs, also those whose target the server did not look up."""
    type_number = TYPES[kind]
    for __ in range(MOST_HOPS):
        try:
            code, records = _parse(_query(server, name, type_number, tcp, via))
        except OSError as error:
            return Answer((), wire.state_after(error), answered=False)
        except (struct.error, IndexError, ValueError):
            return Answer((), "a malformed answer")
        queried_name = name
        aliases = {record.name: record.value for record in records if record.type_number == CNAME}
        while name in aliases and kind != "CNAME":
            name = aliases.pop(name)
        values = sorted(record.value for record in records if (record.name, record.type_number) == (name, type_number))
        if values or name == queried_name or code:
            return Answer(tuple(values), CODES.get(code, f"error {code}"))
    return Answer((), "a loop of CNAMEs")


def _query(server: str, name: str, type_number: int, tcp: bool, via: QuerySender) -> bytes:
    """Return the server's reply. If it does not fit in a datagram, ask again by TCP."""
    header = os.urandom(2) + struct.pack("!5H", RECURSION_DESIRED, 1, 0, 0, 0)
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    query = header + labels + struct.pack("!BHH", 0, type_number, 1)
    reply = via(server, query, tcp)
    if reply[2] & TRUNCATED and not tcp:
        return via(server, query, True)
    return reply


def _parse(message: bytes) -> tuple[int, list[_WireRecord]]:
    """Return a reply's response code, and the records of its answer section that have a type that we know."""
    question_count, answer_count = struct.unpack_from("!HH", message, 4)
    offset = HEADER_SIZE
    for __ in range(question_count):
        offset = read_name(message, offset)[1] + 4  # the type and the class follow the name
    records = []
    for __ in range(answer_count):
        name, offset = read_name(message, offset)
        type_number, __, __, size = struct.unpack_from("!HHIH", message, offset)
        start = offset + 10
        offset = start + size
        if type_number in TYPES.values():
            records.append(_WireRecord(name, type_number, _read_value(type_number, message, start, offset)))
    return message[3] & 0x0F, records


def _read_value(type_number: int, message: bytes, start: int, end: int) -> str:
    """Return a value as `rrsets.plain_value` spells it. Of an SOA or an MX record, return only the server's name."""
    if type_number in (TYPES["A"], TYPES["AAAA"]):
        return str(ip_address(message[start:end]))
    if type_number == TYPES["TXT"]:
        text = b""
        while start < end:
            text += message[start + 1 : start + 1 + message[start]]
            start += 1 + message[start]
        return text.decode(errors="replace")
    if type_number == TYPES["SRV"]:
        priority, weight, port = struct.unpack_from("!3H", message, start)
        return f"{priority} {weight} {port} {read_name(message, start + 6)[0]}"
    if type_number == TYPES["MX"]:
        start += 2  # the preference comes first
    return read_name(message, start)[0]


def read_name(message: bytes, offset: int) -> tuple[str, int]:
    """Return the name at this offset, which may be compressed, and the offset of the next field."""
    labels: list[str] = []
    end = None
    for __ in range(256):
        size = message[offset]
        if size == 0:
            return ".".join(labels).lower(), end or offset + 1
        if size >= COMPRESSION_POINTER:
            end = end or offset + 2
            offset = (size & 0x3F) << 8 | message[offset + 1]
        else:
            labels.append(message[offset + 1 : offset + 1 + size].decode(errors="replace"))
            offset += 1 + size
    raise ValueError("a loop of pointers")
