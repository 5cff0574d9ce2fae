"""What people's names for machines and groups give away."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from .._catalog.machine_names import BALANCER_WORDS, DISTRIBUTION_BY_WORDS, ROLE_BY_LETTER, ROLE_BY_WORDS
from .draft import Draft


def _has_one_of(words: str, name: str) -> bool:
    """A word may be in the plural, and have a number."""
    return bool(re.search(rf"(?<![a-z])({words.replace(' ', '|')})s?(?![a-z])", name.lower()))


def role_in(name: str) -> str | None:
    by_word = next((role for role, words in ROLE_BY_WORDS.items() if _has_one_of(words, name)), None)
    letter = re.search(r"(?<![a-z])([mcw])-?\d+$", name.lower())
    return by_word or (ROLE_BY_LETTER[letter[1]] if letter else None)


def means_a_balancer(name: str) -> bool:
    return _has_one_of(BALANCER_WORDS, name)


def distribution_in(names: Iterable[str]) -> str | None:
    together = " ".join(names)
    return next((found for found, words in DISTRIBUTION_BY_WORDS.items() if _has_one_of(words, together)), None)


def host_name(name: str) -> str:
    return ".".join(re.sub(r"[^a-z0-9]+", "-", label).strip("-") for label in name.lower().strip(".").split("."))


def common_start(names: Sequence[str]) -> str:
    """The words that all of these host names begin with. The last word of each is the machine's own."""
    columns = zip(*(name.partition(".")[0].split("-")[:-1] for name in names), strict=False)
    return "-".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))


def cluster_name(names: Sequence[str]) -> str:
    """Their common start, up to any word for a role."""
    return "-".join(takewhile(lambda word: not role_in(word), common_start(names).split("-")))


def describe_cluster(draft: Draft, host_names: Sequence[str], search_domain: str | None, *hints: str) -> None:
    """Its name, domain and distribution."""
    name, domains = cluster_name(host_names), {name.partition(".")[2] for name in host_names}
    domain, source = (min(domains), "names") if len(domains) == 1 and all(domains) else (search_domain, "search domain")
    first, __, parent = (domain or "").partition(".")
    if "." in parent and name in ("", first):
        draft.guess("name", first, f"From the machines' {source}.")
        draft.guess("base_domain", parent, f"From the machines' {source}.")
    else:
        if name:
            draft.guess("name", name, "The machines' names start with it.")
        if domain:
            draft.guess("base_domain", domain, f"From the machines' {source}.")
    if distribution := distribution_in([*host_names, *hints]):
        draft.guess("distribution", distribution, "From the names.")
    else:
        draft.ask(
            "distribution",
            f"Is it OpenShift, or one of {', '.join(sorted(DISTRIBUTION_BY_WORDS.keys() - {'openshift'}))}?",
            "openshift",
        )
