"""Chooses a few nodes that stand for many."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .._model.node import Node


def sample(nodes: Sequence[Node], most: int) -> list[Node]:
    """Return all nodes if they are few enough, and otherwise an even spread of each role."""
    if len(nodes) <= most:
        return list(nodes)
    by_role: dict[str, list[Node]] = {}
    for node in nodes:
        by_role.setdefault(node.role, []).append(node)
    most_of_each = max(1, most // len(by_role))
    chosen = []
    for of_one_role in by_role.values():
        stride = math.ceil(len(of_one_role) / most_of_each)
        chosen += of_one_role[::stride]
    return chosen
