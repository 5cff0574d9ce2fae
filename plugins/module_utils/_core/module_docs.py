"""The types in which a provider's folder documents its modules.

Each folder in `_providers` has a module_docs.py, whose list `MODULES` holds a `ModuleDoc` for each of its modules.
From those and from each provider's `options_class`, `make docs` writes the files in plugins/modules. Nothing imports
a module_docs.py at run time. The texts are in Ansible's markup.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .provider import Provider


@dataclass(frozen=True)
class FactDoc:
    """One key of the `facts` that a module returns. The fields are those of Ansible's RETURN block."""

    name: str
    description: str | Sequence[str]
    returned: str
    type: str = "dict"
    elements: str | None = None
    sample: object = None
    version_added: str | None = None


@dataclass(frozen=True)
class ModuleDoc:
    """What a module's documentation says, beside its options and the results that every module returns."""

    name: str
    provider: type[Provider]
    short_description: str
    description: Sequence[str]
    version_added: str
    examples: str  # a list of tasks, as YAML; its indentation is removed
    requirements: Sequence[str] = ()
    facts: Sequence[FactDoc] = ()
    facts_description: str = "What the module read from the platform."


FILTERS_FACT = FactDoc(
    "filters",
    [
        "The active rules by the name of each node, and then by direction, C(ingress) or C(egress). The first rule "
        "that matches decides, and a direction that is left out is not filtered.",
        "Each rule has C(where) it is kept, the C(peer) that it is about, that peer's address C(ranges), a "
        "C(protocol), C(ports) as pairs of first and last, and whether it C(accepts). With C(negated), it is about "
        "everyone outside the ranges. With C(only), it matches just the part of that traffic which this text "
        "describes.",
    ],
    returned="success",
)
DAEMON_PARAGRAPH = (
    "The module needs root and systemd. The daemon's own checker reads each file before it goes live, and a daemon "
    "that does not come back gets its old files again."
)
