"""Asks every resolver that the nodes will use, by UDP and by TCP."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from ipaddress import ip_address

from ..addresses import as_address
from ..concurrency import concurrently
from ..findings import Finding, fault, fault_if, listed, skipped, warning
from ..lookup import Answer, resolve
from .questions import Expectations, ExpectedRecord
from .segment import Offer
from .vantage import Vantage, verdict


def ask_resolvers(vantage: Vantage, offers: Sequence[Offer]) -> list[Finding]:
    cluster = vantage.cluster
    resolvers = [*cluster["nameservers"], *(server for offer in offers for server in offer.resolvers)]
    search = [cluster["domain"], *cluster["search"], *(domain for offer in offers for domain in offer.search)]
    if not resolvers:
        return [skipped("dns.resolver", "DNS", "no resolver of the nodes is known", "set `networks.nameservers`")]
    found = concurrently(lambda server: list(_ask(vantage, server, search)), resolvers)
    return [finding for findings in found.values() for finding in findings] + list(_forwarders(vantage))


def _ask(vantage: Vantage, server: str, search: Iterable[str]) -> Iterator[Finding]:
    cluster = vantage.cluster
    first = concurrently(lambda tcp: resolve(server, f"api.{cluster['domain']}", "A", tcp=tcp), (False, True))
    if not any(answer.answered for answer in first.values()):
        fix = "start it, open port 53 to the nodes, or correct the nodes' resolvers"
        yield vantage.no_answer(
            "dns.resolver", server, server, first[False].status, "the resolver does not answer", fix
        )
        return
    for tcp, name in ((False, "UDP"), (True, "TCP")):
        if not first[tcp].answered:
            yield fault(
                "dns.resolver",
                server,
                f"it does not answer over {name}: {first[tcp].status}",
                f"open {name.lower()}/53",
            )
    ways, label = [tcp for tcp, answer in first.items() if answer.answered], f"day0-{os.urandom(4).hex()}"
    questions = [(entry["name"].replace("*", label), entry["type"]) for entry in cluster["records"]]
    answers = concurrently(
        lambda asked: resolve(server, *asked[0], tcp=asked[1]), ((q, tcp) for q in questions for tcp in ways)
    )
    wrong: dict[str, list[tuple[ExpectedRecord, Answer]]] = {entry["check"]: [] for entry in cluster["records"]}
    for entry, question in zip(cluster["records"], questions):
        bad = [answers[question, tcp] for tcp in ways if list(answers[question, tcp].values) not in entry["accepted"]]
        if bad:
            wrong[entry["check"]].append((entry, bad[0]))
    for check, entries in wrong.items():
        yield from verdict(
            check, server, [_mismatch(check, server, entries)] if entries else [], "every answer is right"
        )
    yield from _wildcards(server, label, search, ways[0])
    yield from _outside_names(cluster, server, ways[0])


def _mismatch(check: str, server: str, wrong: list[tuple[ExpectedRecord, Answer]]) -> Finding:
    answers = listed((f"{entry['name']} with {answer}" for entry, answer in wrong), 3)
    fix = listed((f"{entry['name']} {entry['type']} {' and '.join(entry['accepted'][0])}" for entry, __ in wrong), 3)
    subject = listed(dict.fromkeys(entry["subject"] for entry, __ in wrong))
    return fault_if(
        any(entry["serious"] for entry, __ in wrong),
        check,
        subject,
        f"{server} answers {answers}",
        f"publish exactly {fix}",
    )


def _wildcards(server: str, label: str, domains: Iterable[str], tcp: bool) -> Iterator[Finding]:
    answers = concurrently(lambda domain: resolve(server, f"{label}.{domain}", "A", tcp=tcp), domains)
    problems = [
        fault(
            "dns.wildcard",
            domain,
            f"{server} resolves any name under it, to {answer}, so searches are captured",
            "remove that wildcard, or take the domain out of the search list",
        )
        for domain, answer in answers.items()
        if answer.values
    ]
    yield from verdict("dns.wildcard", server, problems, f"made-up names under {listed(answers)} do not resolve")


def _has_address(server: str, name: str, tcp: bool = False) -> Answer:
    answer = resolve(server, name, "A", tcp=tcp)
    if answer.values or not answer.answered:
        return answer
    by_ipv6 = resolve(server, name, "AAAA", tcp=tcp)
    return by_ipv6 if by_ipv6.values else answer


def _outside_names(cluster: Expectations, server: str, tcp: bool) -> Iterator[Finding]:
    for name in (name for name in cluster["registries"] if not as_address(name)):
        answer = _has_address(server, name, tcp)
        problem = fault(
            "dns.registry",
            name,
            f"{server} answers with {answer}, so no image can be pulled",
            "give it a forwarder that works, or set a proxy or mirror",
        )
        yield from verdict("dns.registry", name, [] if answer.values else [problem], f"{server} resolves it")
    for address in cluster["unnamed_pool"]:
        if not resolve(server, ip_address(address).reverse_pointer, "PTR", tcp=tcp).values:
            message = f"{server} has no PTR for it, so a node that gets no host name there calls itself localhost"
            yield warning("dns.reverse", f"the pool's address {address}", message, "publish PTRs for the pool")


def _forwarders(vantage: Vantage) -> Iterator[Finding]:
    name = (*vantage.cluster["registries"], vantage.cluster["domain"])[0]
    for server, answer in concurrently(
        lambda server: resolve(server, name, "A"), vantage.cluster["forwarders"]
    ).items():
        if not answer.answered:
            fix = "use a forwarder that this site can reach"
            yield vantage.no_answer(
                "dns.forwarder", server, server, answer.status, "the forwarder does not answer", fix
            )
