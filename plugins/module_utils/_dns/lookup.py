"""A small DNS client, so that a host needs no library."""

from __future__ import annotations

import os
import socket
import struct
from ipaddress import ip_address
from typing import Callable, NamedTuple

from .._core import wire

TYPES = {"A": 1, "NS": 2, "CNAME": 5, "SOA": 6, "PTR": 12, "MX": 15, "TXT": 16, "AAAA": 28, "SRV": 33}
CNAME = TYPES["CNAME"]
CODES = {0: "an empty answer", 2: "SERVFAIL", 3: "NXDOMAIN", 5: "REFUSED"}
MOST_HOPS = 8
Transport = Callable[[str, bytes, bool], bytes]  # from the server, the query, and whether to use TCP


class Answer(NamedTuple):
    values: tuple[str, ...]
    status: str  # why there are no values
    answered: bool = True

    @property
    def is_certain(self) -> bool:
        """Whether the server knows, even if only that there is nothing."""
        return self.status in (CODES[0], CODES[3])

    @property
    def name_exists(self) -> bool:
        """So does one that has only names below it."""
        return self.status == CODES[0]

    def __str__(self) -> str:
        return " and ".join(self.values) or self.status


def send(server: str, query: bytes, tcp: bool, seconds: float = wire.TIMEOUT) -> bytes:
    if not tcp:
        return wire.exchange(server, 53, query, seconds)
    with socket.create_connection((server, 53), seconds) as connection, connection.makefile("rb") as stream:
        connection.sendall(struct.pack("!H", len(query)) + query)
        if len(length := stream.read(2)) < 2:
            raise ConnectionRefusedError
        return stream.read(int.from_bytes(length, "big"))


def resolve(server: str, name: str, kind: str, *, tcp: bool = False, via: Transport = send) -> Answer:
    """Follows CNAMEs, also those that the server leaves hanging."""
    for __ in range(MOST_HOPS):
        try:
            code, records = _parse(_ask(server, name, TYPES[kind], tcp, via))
        except OSError as error:
            return Answer((), wire.state_after(error), answered=False)
        except (struct.error, IndexError, ValueError):
            return Answer((), "a malformed answer")
        aliases, asked = {owner: value for owner, number, value in records if number == CNAME}, name
        while name in aliases and kind != "CNAME":
            name = aliases.pop(name)
        values = sorted(value for owner, number, value in records if (owner, number) == (name, TYPES[kind]))
        if values or name == asked or code:
            return Answer(tuple(values), CODES.get(code, f"error {code}"))
    return Answer((), "a loop of CNAMEs")


def _ask(server: str, name: str, kind: int, tcp: bool, via: Transport) -> bytes:
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    query = os.urandom(2) + struct.pack("!5H", 0x0100, 1, 0, 0, 0) + labels + struct.pack("!BHH", 0, kind, 1)
    answer = via(server, query, tcp)
    is_truncated = answer[2] & 2 and not tcp
    return via(server, query, True) if is_truncated else answer


def _parse(message: bytes) -> tuple[int, list[tuple[str, int, str]]]:
    questions, answers = struct.unpack_from("!HH", message, 4)
    offset, records = 12, []
    for __ in range(questions):
        offset = read_name(message, offset)[1] + 4
    for __ in range(answers):
        owner, offset = read_name(message, offset)
        kind, __, __, size = struct.unpack_from("!HHIH", message, offset)
        start, offset = offset + 10, offset + 10 + size
        if kind in TYPES.values():
            records.append((owner, kind, _value(kind, message, start, offset)))
    return message[3] & 15, records


def _value(kind: int, message: bytes, start: int, end: int) -> str:
    """As `rrsets.plain_value` spells it. Of an SOA or an MX record, only the server's name."""
    if kind in (TYPES["A"], TYPES["AAAA"]):
        return str(ip_address(message[start:end]))
    if kind == TYPES["TXT"]:
        text = b""
        while start < end:
            text += message[start + 1 : start + 1 + message[start]]
            start += 1 + message[start]
        return text.decode(errors="replace")
    if kind == TYPES["SRV"]:
        priority, weight, port = struct.unpack_from("!3H", message, start)
        return f"{priority} {weight} {port} {read_name(message, start + 6)[0]}"
    return read_name(message, start + 2 if kind == TYPES["MX"] else start)[0]


def read_name(message: bytes, offset: int) -> tuple[str, int]:
    """The name, and where the next field starts."""
    labels, end = list[str](), None
    for __ in range(256):
        size = message[offset]
        if size == 0:
            return ".".join(labels).lower(), end or offset + 1
        if size >= 0xC0:
            end, offset = end or offset + 2, (size & 0x3F) << 8 | message[offset + 1]
        else:
            labels.append(message[offset + 1 : offset + 1 + size].decode(errors="replace"))
            offset += 1 + size
    raise ValueError("a loop of pointers")
