"""Builds the families of checks that the verification needs, which differ only in their class or their fix."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, NamedTuple

from ..findings import Check, CheckClass

# Whether this run has rehearsed. `unlisted`: it has, and the description lacks the nodes' addresses.
RehearsalStage = Literal["before", "after", "unlisted"]

MOVE_PROBE_HOST = "Set `probe.host` to a host on the machine network where Ansible can become root."
FIX_DNS_FIRST = "Fix the nodes' resolvers first: see the earlier steps."
LOG_IN = "Verify again once Ansible can log in to the node."
OTHER_ROUTE = "but the probe host has no route there through the machine network, which the nodes will use"


class NoAnswerChecks(NamedTuple):
    """What it means that a server does not answer. That depends on where the probe ran."""

    error: Check
    by_other_route: dict[RehearsalStage, Check]
    from_outside: Check


def as_advice(check: Check) -> Check:
    """Return the same check as a warning, for the case that the install does not depend on it."""
    return replace(check, check_class=CheckClass.ADVICE)


def needs_rehearsal(code: str, message: str, alternative: str = "", step: str = "") -> dict[RehearsalStage, Check]:
    """Return checks for what a rehearsal would show. After one, the advice to rehearse would lead in a circle."""
    fixes: dict[RehearsalStage, str] = {
        "before": "Run `day0.network.rehearse`",
        "after": "Fix the errors and the other unchecked steps, and rehearse again",
        "unlisted": "List `nodes`, each with its `ip`",
    }
    ending = f", or {alternative}." if alternative else "."
    return {stage: Check(code, CheckClass.UNPROVEN, message, fix + ending, step) for stage, fix in fixes.items()}


def from_outside(code: str, statement: str, step: str = "") -> Check:
    """Return the check for a timeout that proves nothing. `statement` is a sentence without its period."""
    message = f"{statement}, but the probe ran outside the machine network."
    return Check(code, CheckClass.UNPROVEN, message, MOVE_PROBE_HOST, step)


def no_answer(code: str, statement: str, fix: str, step: str = "") -> NoAnswerChecks:
    """Return the checks for a server that does not answer. `statement` is a sentence without its period."""
    return NoAnswerChecks(
        error=Check(code, CheckClass.NOT_READY, statement + ": {state}.", fix, step),
        by_other_route=needs_rehearsal(code, f"{statement}, {OTHER_ROUTE}.", step=step),
        from_outside=from_outside(code, statement, step),
    )
