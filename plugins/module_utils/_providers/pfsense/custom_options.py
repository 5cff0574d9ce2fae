"""The resolver's custom options: text in Unbound's syntax, in which a cluster has one marked block."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ..._core.ownership import OwnershipMarker
from ..._dns.rrsets import plain_name


def names_in(options: str) -> list[str]:
    """Those that it defines. A redirect zone is a wildcard."""
    zones = re.findall(r"""^[^#\n]*local-zone:\s*["']?([^"'\s]+)["']?\s+["']?redirect""", options, re.MULTILINE)
    names = re.findall(r"""^[^#\n]*local-data:\s*["']\s*([^"'\s]+)""", options, re.MULTILINE)
    wildcards = {plain_name(zone): f"*.{plain_name(zone)}" for zone in zones}
    return [*wildcards.values(), *(name for name in map(plain_name, names) if name not in wildcards)]


def records_in(block: str) -> Iterator[tuple[str, str, str]]:
    """Yield the name, type and value of each record in a block that we wrote."""
    names = names_in(block)
    for name, record_type, value in re.findall(r"^local-data: '(\S+) \d+ IN (\S+) (.*)'$", block, re.MULTILINE):
        name = plain_name(name)
        yield f"*.{name}" if f"*.{name}" in names else name, record_type, value


def defines(options: str, name: str) -> bool:
    return bool(re.search(rf"""^\s*local-(zone|data):\s*["']?{re.escape(name)}\.?["'\s]""", options, re.MULTILINE))


def block_of(mark: OwnershipMarker, lines: Iterable[str]) -> str:
    return "\n".join(["", f"# {mark} begin", "server:", *lines, f"# {mark} end", ""])


def block_in(options: str, mark: OwnershipMarker) -> str:
    """As it is stored, which for a pasted one may be indented."""
    edge = rf"[ \t]*# {re.escape(str(mark))}"
    match = re.search(rf"(^|\r?\n){edge} begin[ \t]*\r?\n.*?{edge} end[ \t]*(\r?\n|$)", options, re.DOTALL)
    return match[0] if match else ""


def tidied(block: str) -> str:
    """As `block_of` writes it. The web form trims, and adds returns."""
    return "\n".join(["", *(line.strip() for line in block.splitlines() if line.strip()), ""])


def with_block(options: str, mark: OwnershipMarker, new: str) -> str:
    old = block_in(options, mark)
    before, __, after = options.partition(old) if old else (options, "", "")
    if before and after and not new and not before.endswith("\n") and not after.startswith("\n"):
        new = "\n"  # the block held the only line break between two of their lines
    return before + new + after
