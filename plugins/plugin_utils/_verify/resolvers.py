"""Judges the nodes' resolvers, and what they answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from ipaddress import ip_address
from typing import NamedTuple

from ...module_utils._core.checks import verify_dns as checks
from ...module_utils._core.findings import Finding
from ...module_utils._probes.arguments import ExpectedNode, ExpectedRecord
from ...module_utils._probes.measurements import DnsReply, NameLookups, PathMeasurements, ResolverMeasurements
from ...module_utils._probes.resolvers import is_accepted, query_key
from .path import PathFinding, on_paths
from .source import JudgedSource

DNS_STEPS = ("resolvers", "names")


class WrongAnswer(NamedTuple):
    """What the records of one finding have in common."""

    purpose: str
    type: str
    answer: str
    is_required: bool
    is_unwanted: bool  # there must be no such record


def judge_dns(path: PathMeasurements, nodes: Sequence[ExpectedNode], source: JudgedSource) -> Iterator[PathFinding]:
    """Judge each resolver. If the resolvers were only guessed, nothing that they answer is an error."""
    names, resolvers, is_guess = path["nodes"], path["resolvers"], path["settings"]["is_guess"]
    if not resolvers:
        check = checks.RESOLVERS_UNKNOWN if source.expected["checks_dns"] else checks.DNS_CHECKS_OFF
        for step in DNS_STEPS:
            yield from on_paths([check.about(names)], names, step)
        return
    for resolver in resolvers:
        yield from on_paths(_judge_resolver(resolver, source, is_guess), names)
        server, lookups = resolver["server"]["address"], resolver["lookups"]
        if lookups:
            yield from on_paths(source.doubts_about(resolver["server"]), names, "resolvers")
            yield from _judge_records(server, lookups, source.expected["records"], nodes, is_guess)
            yield from on_paths(_judge_search_domains(server, lookups, is_guess), names)
            yield from on_paths(_judge_other_names(server, lookups, is_guess), names)
    if not any(resolver["lookups"] for resolver in resolvers):
        yield from on_paths([checks.NAMES_NOT_LOOKED_UP.about(names)], names)
    if is_guess:
        for step in DNS_STEPS:
            yield from on_paths([checks.RESOLVERS_GUESSED.about(path["settings"]["resolvers"])], names, step)


def judge_forwarders(replies: Mapping[str, DnsReply], source: JudgedSource) -> Iterator[Finding]:
    for server, reply in replies.items():
        if reply["answered"]:
            continue
        if source.is_conclusive(reply["status"]):
            yield checks.FORWARDER_NO_ANSWER.about(server, state=reply["status"])
        else:
            yield checks.FORWARDER_NO_ANSWER_FROM_OUTSIDE.about(server)


def _text(reply: DnsReply) -> str:
    return " and ".join(reply["values"]) or reply["status"]


def _judge_resolver(resolver: ResolverMeasurements, source: JudgedSource, is_guess: bool) -> Iterator[Finding]:
    address, by_udp, by_tcp = resolver["server"]["address"], resolver["by_udp"], resolver["by_tcp"]
    if not resolver["lookups"]:
        check = source.no_answer(checks.RESOLVER_NO_ANSWER, resolver["server"], by_udp["status"])
        if is_guess and check is checks.RESOLVER_NO_ANSWER.error:
            check = checks.RESOLVER_NO_ANSWER_ADVICE
        yield check.about(address, state=by_udp["status"])
    elif not by_udp["answered"] or not by_tcp["answered"]:
        protocol, state = ("tcp", by_tcp["status"]) if by_udp["answered"] else ("udp", by_udp["status"])
        yield _protocol_blocked(address, protocol, state, source, is_guess)
    elif by_udp["values"] != by_tcp["values"]:
        disagree = checks.PROTOCOLS_DISAGREE_ADVICE if is_guess else checks.PROTOCOLS_DISAGREE
        yield disagree.about(address, by_udp=_text(by_udp), by_tcp=_text(by_tcp))
    else:
        yield checks.RESOLVER_ANSWERS.about(address)


def _protocol_blocked(address: str, protocol: str, state: str, source: JudgedSource, is_guess: bool) -> Finding:
    if not source.is_conclusive(state):
        return checks.PROTOCOL_BLOCKED_FROM_OUTSIDE.about(address, protocol=protocol)
    check = checks.PROTOCOL_BLOCKED_ADVICE if is_guess else checks.PROTOCOL_BLOCKED
    return check.about(address, protocol=protocol, state=state)


def _judge_records(
    server: str,
    lookups: NameLookups,
    shared_records: Sequence[ExpectedRecord],
    nodes: Sequence[ExpectedNode],
    is_guess: bool,
) -> Iterator[PathFinding]:
    """Judge the records that every node looks up, and those of each node, which break only that node's path."""
    everyone = [node["name"] for node in nodes]
    asked = [(record, everyone) for record in shared_records]
    for node in nodes:
        asked += [(record, [node["name"]]) for record in node["records"]]
    wrong_records: dict[WrongAnswer, list[ExpectedRecord]] = {}
    affected_paths: dict[WrongAnswer, dict[str, None]] = {}
    for record, paths in asked:
        reply = lookups["records"][query_key(record)]
        if not is_accepted(record, reply["values"]):
            is_unwanted = record["accepted"] is not None and not record["accepted"][0]
            is_required = record["is_required"] and not is_guess
            wrong = WrongAnswer(record["purpose"], record["type"], _text(reply), is_required, is_unwanted)
            wrong_records.setdefault(wrong, []).append(record)
            affected_paths.setdefault(wrong, {}).update(dict.fromkeys(paths))
    for wrong, records in wrong_records.items():
        yield from on_paths([_wrong_records(server, wrong, records, lookups)], affected_paths[wrong])
    wrong_purposes = {wrong.purpose for wrong in wrong_records}
    for purpose in dict.fromkeys(record["purpose"] for record, __ in asked):
        if purpose not in wrong_purposes:
            yield from on_paths([checks.RECORDS[purpose].right.about(server)], everyone)
    if not asked:
        yield from on_paths([checks.NO_RECORDS_NEEDED.about(server)], everyone)


def _wrong_records(server: str, wrong: WrongAnswer, records: Sequence[ExpectedRecord], lookups: NameLookups) -> Finding:
    family = checks.RECORDS[wrong.purpose]
    subjects, names = [record["subject"] for record in records], [record["name"] for record in records]
    if wrong.is_unwanted:
        check = family.unwanted if wrong.is_required else family.unwanted_advice
        return check.about(subjects, server=server, type=wrong.type, names=names, answer=wrong.answer)
    wanted = []
    for record in records:
        # Where a PTR's name is an alias (RFC 2317), the record belongs at its target.
        name = lookups["ptr_aliases"].get(record["name"], record["name"])
        values = record["accepted"][0] if record["accepted"] else ["<address>"]
        wanted += [f"{name} {wrong.type} {value}" for value in values]
    check = family.wrong if wrong.is_required else family.wrong_advice
    return check.about(subjects, server=server, type=wrong.type, names=names, answer=wrong.answer, records=wanted)


def _judge_search_domains(server: str, lookups: NameLookups, is_guess: bool) -> list[Finding]:
    findings = []
    for domain, replies in lookups["search_domains"].items():
        if replies["random_name"]["values"]:
            check = checks.WILDCARD_ADVICE if is_guess else checks.WILDCARD
            findings.append(check.about(domain, server=server, answer=_text(replies["random_name"])))
        elif not all(ip_address(address).is_loopback for address in replies["localhost"]["values"]):
            check = checks.LOCALHOST_ADVICE if is_guess else checks.LOCALHOST
            findings.append(check.about(f"localhost.{domain}", server=server, answer=_text(replies["localhost"])))
    if lookups["search_domains"] and not findings:
        findings.append(checks.NO_WILDCARD.about(server, domains=list(lookups["search_domains"])))
    return findings


def _judge_other_names(server: str, lookups: NameLookups, is_guess: bool) -> Iterator[Finding]:
    for host, reply in lookups["registries"].items():
        if reply["values"]:
            yield checks.REGISTRY_RESOLVES.about(host, server=server)
        else:
            check = checks.REGISTRY_UNRESOLVED_ADVICE if is_guess else checks.REGISTRY_UNRESOLVED
            yield check.about(host, server=server, answer=_text(reply))
    for address, reply in lookups["pool_ptrs"].items():
        if not reply["values"]:
            yield checks.POOL_WITHOUT_PTR.about(address, server=server)
