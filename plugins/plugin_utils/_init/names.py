"""Guesses roles, the cluster's name and the distribution from people's names for machines and groups."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .._catalog.machine_names import DISTRIBUTION_BY_WORDS, LOAD_BALANCER_WORDS, ROLE_BY_LETTER, ROLE_BY_WORDS
from .draft import Draft


def _has_one_of(words: str, name: str) -> bool:
    """Return True if a name has one of the space-separated words. The word may be in the plural, or have a number."""
    return bool(re.search(rf"(?<![a-z])({words.replace(' ', '|')})s?(?![a-z])", name.lower()))


def role_in(name: str) -> str | None:
    """Return the role that a name suggests, by a word as in `master0`, or by a letter as in `m1`."""
    for role, words in ROLE_BY_WORDS.items():
        if _has_one_of(words, name):
            return role
    letter = re.search(r"(?<![a-z])([mcw])-?\d+$", name.lower())
    return ROLE_BY_LETTER[letter[1]] if letter else None


def means_a_load_balancer(name: str) -> bool:
    return _has_one_of(LOAD_BALANCER_WORDS, name)


def host_name(name: str) -> str:
    """Turn any name, such as that of a VM, into a valid host name."""
    labels = name.lower().strip(".").split(".")
    return ".".join(re.sub(r"[^a-z0-9]+", "-", label).strip("-") for label in labels)


def cluster_name(host_names: Sequence[str]) -> str:
    """Return the words that all the host names start with, up to the first word for a role."""
    # The last word of each name is the machine's own.
    word_lists = [name.partition(".")[0].split("-")[:-1] for name in host_names]
    shared = []
    for words in zip(*word_lists, strict=False):
        if len(set(words)) > 1 or role_in(words[0]):
            break
        shared.append(words[0])
    return "-".join(shared)


def guess_name_and_domain(draft: Draft, host_names: Sequence[str], search_domain: str | None) -> None:
    """Guess `name` and `base_domain`, from the domain that the host names share or else from the search domain."""
    name = cluster_name(host_names)
    domains = {host.partition(".")[2] for host in host_names}
    if len(domains) == 1 and "" not in domains:
        domain, reason = domains.pop(), "From the machines' names."
    else:
        domain, reason = search_domain or "", "From the machines' search domain."
    first_label, __, parent = domain.partition(".")
    if "." in parent and name in ("", first_label):  # the domain is the cluster's own, as in okd.example.com
        draft.guess("name", first_label, reason)
        draft.guess("base_domain", parent, reason)
        return
    if name:
        draft.guess("name", name, "The machines' names start with it.")
    if domain:
        draft.guess("base_domain", domain, reason)


def guess_distribution(draft: Draft, all_names: Iterable[str]) -> None:
    """Guess `distribution` from a word such as `k3s` in any of the names, or else ask for it."""
    together = " ".join(all_names)
    for distribution, words in DISTRIBUTION_BY_WORDS.items():
        if _has_one_of(words, together):
            draft.guess("distribution", distribution, "From the names.")
            return
    others = ", ".join(sorted(DISTRIBUTION_BY_WORDS.keys() - {"openshift"}))
    draft.ask("distribution", f"Is it OpenShift, or one of {others}?", "openshift")
