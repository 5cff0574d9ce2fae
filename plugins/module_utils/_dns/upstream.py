"""What resolves through a server today, which a record or a zone of ours would hide."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from .._core.concurrency import concurrently
from .._core.provider import Provider
from .lookup import TYPES, Answer, resolve
from .rrsets import Key

AT_ONCE = 32
WILDCARD_TYPES = ("A", "AAAA", "CNAME")


def _made_up_sibling(key: Key) -> Key:
    return Key(f"day0-absent.{key.name.partition('.')[2]}".rstrip("."), key.type)


def require_no_ingress_above(provider: Provider, has_wildcard: Callable[[str], bool]) -> None:
    """Refuse a new cluster whose domain lies below another cluster's `*.apps`, and would take its routes.

    `has_wildcard` says whether a name such as `*.apps.other.example.com` is served. Any other wildcard above the
    cluster, such as a company's `*.example.com`, is a fallback that a new domain is meant to override.
    """
    labels = provider.cluster.split(".")
    domains = [".".join(labels[index:]) for index, label in enumerate(labels) if label == "apps"]
    for domain in domains:
        if not provider.force and has_wildcard(f"*.{domain}"):
            message = f"This domain lies below another cluster's wildcard *.{domain}, and would hide its routes"
            fix = "choose a `base_domain` outside that wildcard, or set day0_force to take those names"
            provider.fault("conflict", provider.cluster, message, fix)


class Upstream:
    def __init__(self, server: str) -> None:
        self.server = server
        self._answers: dict[Key, Answer] = {}

    def _ask(self, keys: Sequence[Key]) -> None:
        """It gives up on a server that stays silent, since each silence takes time."""
        new = [key for key in dict.fromkeys(keys) if key not in self._answers]
        for start in range(0, len(new), AT_ONCE):
            answers = concurrently(lambda key: resolve(self.server, *key), new[start : start + AT_ONCE])
            self._answers |= answers
            if not any(answer.answered for answer in answers.values()):
                self._answers |= dict.fromkeys(new[start:], Answer((), "silence", answered=False))
                return

    def records(self, keys: Sequence[Key]) -> dict[Key, set[str]]:
        """Those that exist. What a wildcard would say of any name does not count."""
        self._ask(keys)
        found = [key for key in keys if self._answers[key].values]
        self._ask([_made_up_sibling(key) for key in found])
        return {
            key: set(self._answers[key].values)
            for key in found
            if key.type == "SOA" or self._answers[key] != self._answers[_made_up_sibling(key)]
        }

    @property
    def unanswered(self) -> list[Key]:
        """Those that it tried to look up, and could not. A server with no upstream refuses instead."""
        unsure = (key for key, answer in self._answers.items() if not answer.is_certain and answer.status != "REFUSED")
        return [key for key in unsure if key != _made_up_sibling(key)]

    def other_types(self, name: str, carried: Collection[Key]) -> list[Key]:
        """The records of this name beside those that we carry."""
        return list(self.records([key for kind in TYPES if (key := Key(name, kind)) not in carried]))

    def has_wildcard(self, wildcard: str) -> bool:
        """Return True if this very wildcard answers, and not only one further up."""
        domain = wildcard.removeprefix("*.")
        below = [Key(f"day0-absent.{domain}", kind) for kind in WILDCARD_TYPES]
        beside = [_made_up_sibling(Key(domain, kind)) for kind in WILDCARD_TYPES]
        self._ask([*below, *beside])
        answers = [(self._answers[one].values, self._answers[other].values) for one, other in zip(below, beside)]
        return any(values and values != further_up for values, further_up in answers)

    def knows(self, key: Key) -> bool:
        self._ask([key])
        return self._answers[key].is_certain

    def hidden_by_zone(self, zone: str, carried: Collection[Key]) -> str | None:
        """What a zone of this name would hide, beside the records that we carry in it."""
        keys = [Key(zone, kind) for kind in TYPES]
        name, sibling = Key(zone, "A"), _made_up_sibling(Key(zone, "A"))
        self._ask([*keys, sibling])
        found = self.records(keys)
        if Key(zone, "SOA") in found:
            return f"the zone {zone}"
        if others := [key for key in found if key not in carried]:
            return f"the record {others[0]}"
        # No server lists the names below one. But it tells a name that has any from a name that does not exist.
        if not found and self._answers[name].name_exists and self._answers[name] != self._answers[sibling]:
            return f"the names under {zone}" if self.knows(sibling) else None
        return None
