"""Turns the description's `extra_flows` into flows of the plan."""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils._core.checks import extras
from ...module_utils._core.findings import Finding, FindingError
from .._description import values
from .._description.tree import text
from .._model.cluster import Cluster
from .._model.extras import ExtraFlow
from .._model.node import ROLE_ALIASES
from .._model.place import Place
from .._model.plan import Flow
from .parties import EndsByWord, unique

PROTOCOLS_WITH_PORTS = ("tcp", "udp", "sctp")
WORD_ALIASES = {**ROLE_ALIASES, "all_nodes": "machines", "all": "machines"}


def extra_flows(cluster: Cluster, words: EndsByWord, findings: list[Finding]) -> list[Flow]:
    """Return the flows that the user has added. Add an error to `findings` for each one that cannot be used."""
    flows = []
    for extra in cluster.extra_flows:
        try:
            flows += _flows_of(extra, words)
        except FindingError as error:
            findings.append(error.finding)
    return flows


def _flows_of(extra: ExtraFlow, words: EndsByWord) -> list[Flow]:
    """Return one flow for each of the extra flow's port ranges."""
    if extra.protocol in PROTOCOLS_WITH_PORTS and not extra.ports:
        raise FindingError(extras.FLOW_NEEDS_PORTS.about(extra.place, protocol=extra.protocol))
    if extra.protocol not in PROTOCOLS_WITH_PORTS and extra.ports:
        raise FindingError(extras.FLOW_CANNOT_HAVE_PORTS.about(extra.place))
    sources = _resolve(extra.sources, extra.place, words)
    destinations = _resolve(extra.destinations, extra.place, words)
    return [Flow(extra.protocol, ports, sources, destinations, extra.reason) for ports in extra.ports or [None]]


def _resolve(names: Iterable[str], place: Place, words: EndsByWord) -> tuple[str, ...]:
    """Return the roles, ranges and named parties that the user's sources or destinations stand for."""
    ends: list[str] = []
    for name in names:
        word = WORD_ALIASES.get(name.lower(), name.lower())
        if word in words:
            ends += words[word]
        elif "." in word or ":" in word:
            ends.append(str(values.source_range(text(word, place))))
        else:
            suggestion = values.suggestion(word, words)
            if suggestion:
                raise FindingError(extras.FLOW_END_MISSPELLED.about(place, suggestion=suggestion))
            raise FindingError(extras.FLOW_END_UNKNOWN.about(place))
    return unique(ends)
