"""Formats and checks nftables rulesets."""

from __future__ import annotations

from collections.abc import Iterable

from . import commands

FAMILIES = {4: "ip", 6: "ip6"}  # the keyword that matches each IP version


def block(head: str, lines: Iterable[str]) -> list[str]:
    """Return the lines, indented between braces."""
    return [head + " {", *("  " + line for line in lines), "}"]


def hook(name: str, rules: Iterable[str]) -> list[str]:
    """Return a chain on the hook of this name, which accepts what its rules do not drop."""
    return block(f"chain {name}", [f"type filter hook {name} priority filter; policy accept;", *rules])


def set_of(elements: Iterable[object]) -> str:
    """Format an anonymous set."""
    return "{ " + ", ".join(map(str, elements)) + " }"


def table(name: str, body: Iterable[str]) -> list[str]:
    """Return a ruleset that replaces the `inet` table of this name in one step when it is loaded."""
    head = f"table inet {name}"
    return [head, f"delete {head}", *block(head, body)]


def reloading_drop_in(path: str) -> list[str]:
    """Return a drop-in for nftables.service that loads the ruleset at this path again.

    The distribution's own service flushes every table as it starts, reloads and stops.
    """
    reloads = [f"{moment}=-/usr/sbin/nft -f {path}" for moment in ("ExecStartPost", "ExecReload", "ExecStopPost")]
    return ["[Service]", *reloads]


def check(ruleset: str) -> commands.CommandResult:
    """Have nft read a ruleset without loading it."""
    return commands.attempt("nft", "--check", "--file", "-", feed=ruleset)
