"""Replaces rules a few at a time, for a project whose quota has no room for the new ones beside the old."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .neutron_rule import NeutronRule

ALL_PORTS = (0, 65535)


class RuleStep(NamedTuple):
    """Rules to create, and the rules to delete after that."""

    new: list[NeutronRule]
    old: list[NeutronRule]


def in_steps(new: Sequence[NeutronRule], old: Sequence[NeutronRule]) -> list[RuleStep]:
    """Return steps that never close allowed traffic: rules that can replace each other share a step."""
    steps = []
    for related in _overlapping([rule for rule in (*new, *old) if rule.protocol != "any"]):
        steps.append(RuleStep([rule for rule in new if rule in related], [rule for rule in old if rule in related]))
    steps.sort(key=_urgency)

    # A rule for any protocol can replace every other, so the new ones come first and the old ones go last.
    new_for_any = [rule for rule in new if rule.protocol == "any"]
    old_for_any = [rule for rule in old if rule.protocol == "any"]
    old_egress = [rule for rule in old_for_any if rule.direction == "egress"]  # the new groups came with their own
    old_ingress = [rule for rule in old_for_any if rule.direction != "egress"]
    return [RuleStep(new_for_any, old_egress), *steps, RuleStep([], old_ingress)]


def most_at_once(steps: Sequence[RuleStep]) -> int:
    """Return how many more rules than now exist at the fullest moment."""
    most = extra = 0
    for step in steps:
        extra += len(step.new)
        most = max(most, extra)
        extra -= len(step.old)
    return most


def _urgency(step: RuleStep) -> tuple[int, int]:
    """Sort the steps that free room first. Of the others, start with those that need the most room for a moment."""
    if len(step.new) <= len(step.old):
        return 0, len(step.new)
    return 1, -len(step.old)


def _overlapping(rules: Sequence[NeutronRule]) -> Iterator[list[NeutronRule]]:
    """Yield the rules in sets of one family and protocol, such that no two sets have a port in common."""
    by_traffic: dict[tuple[int, str], list[NeutronRule]] = {}
    for rule in rules:
        by_traffic.setdefault((rule.family, rule.protocol), []).append(rule)
    for alike in by_traffic.values():
        related: list[NeutronRule] = []
        highest = 0
        for rule in sorted(alike, key=lambda rule: rule.ports or ALL_PORTS):
            first, last = rule.ports or ALL_PORTS
            if related and first > highest:
                yield related
                related = []
            related.append(rule)
            highest = max(highest, last)
        yield related
