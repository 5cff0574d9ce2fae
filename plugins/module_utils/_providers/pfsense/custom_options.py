"""The resolver's custom options: text in Unbound's syntax, in which a cluster has one marked block."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ..._core.ownership import OwnershipMarker
from ..._dns.rrsets import plain_name


def names_in(options: str) -> list[str]:
    """Return the names that the options define. A redirect zone is returned as a wildcard."""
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
    """Return True if the options have a zone or data of this name."""
    return bool(re.search(rf"""^\s*local-(zone|data):\s*["']?{re.escape(name)}\.?["'\s]""", options, re.MULTILINE))


def block_of(marker: OwnershipMarker, lines: Iterable[str]) -> str:
    """Return this cluster's block with these lines. It starts and ends with a line break."""
    return "\n".join(["", f"# {marker} begin", "server:", *lines, f"# {marker} end", ""])


def block_in(options: str, marker: OwnershipMarker) -> str:
    """Return this cluster's block as it is stored, or an empty string. A block that was pasted may be indented."""
    edge = rf"[ \t]*# {re.escape(str(marker))}"
    match = re.search(rf"(^|\r?\n){edge} begin[ \t]*\r?\n.*?{edge} end[ \t]*(\r?\n|$)", options, re.DOTALL)
    return match[0] if match else ""


def tidied(block: str) -> str:
    """Return a block as `block_of` writes it. The web form trims the text, and adds carriage returns."""
    return "\n".join(["", *(line.strip() for line in block.splitlines() if line.strip()), ""])


def with_block(options: str, marker: OwnershipMarker, new: str) -> str:
    """Replace this cluster's block, add it at the end, or remove it. All other text stays byte for byte."""
    old = block_in(options, marker)
    before, __, after = options.partition(old) if old else (options, "", "")
    if before and after and not new and not before.endswith("\n") and not after.startswith("\n"):
        new = "\n"  # the block held the only line break between two unmanaged lines
    return before + new + after
