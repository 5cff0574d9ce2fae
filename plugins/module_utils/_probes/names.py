"""Asks each of the nodes' resolvers for every name that they will look up."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from ipaddress import ip_address

from .._core.addresses import as_address
from .._core.checks.catalog import finding_from_json
from .._core.concurrency import concurrently, meanwhile
from .._core.findings import Finding, fault, fault_if, format_list, passed, rewritten, skipped, warning
from .._core.results import Observation
from .._dns.lookup import Answer
from .questions import ExpectedNode, ExpectedRecord
from .vantage import AFTER_DNS, WALKERS, Settings, Vantage, at, verdict

AT_ONCE = 64  # dnsmasq forwards 150 queries at a time
SHOWN = 3  # wrong answers in one finding
SET_THEM = "set `networks.nameservers`"


class Names:
    def __init__(self, vantage: Vantage, settings: Settings, nodes: Sequence[ExpectedNode]) -> None:
        self.vantage, self.cluster, self.settings, self.nodes = vantage, vantage.cluster, settings, nodes
        self.who, self.label = [node["name"] for node in nodes], f"day0-{os.urandom(4).hex()}"
        asked = settings.resolvers if self.cluster["checks_dns"] else ()
        name = f"api.{self.cluster['domain']}"
        ways = [(server, tcp) for server in asked for tcp in (False, True)]
        self._first = meanwhile(
            lambda: concurrently(lambda way: vantage.machine.resolve(way[0], name, "A", way[1]), ways)
        )

    @property
    def first(self) -> dict[tuple[str, bool], Answer]:
        """Each server's answer to one question, without TCP and with it."""
        return self._first.result()

    @property
    def working(self) -> dict[str, bool]:
        """Whether to use TCP, for each server that answers at all."""
        return {server: tcp for (server, tcp), answer in reversed(self.first.items()) if self._is_heard(answer)}

    def _is_heard(self, answer: Answer) -> bool:
        """A resolver may rightly refuse whoever is outside the machine network."""
        return answer.answered and (answer.status != "REFUSED" or self.vantage.is_on_machine_network)

    def _ask(self, server: str, name: str, kind: str) -> Answer:
        return self.vantage.machine.resolve(server, name.replace("*", self.label), kind, self.working[server])

    def _address(self, server: str, name: str) -> Answer:
        kinds = ("AAAA" if ":" in cidr else "A" for cidr in self.cluster["machine"] or ["0.0.0.0/0"])
        for kind in dict.fromkeys(kinds):
            if (answer := self._ask(server, name, kind)).values:
                break
        return answer

    def locate(self, host: str) -> list[str]:
        """As the node would. Where none of its resolvers can be asked, as this machine does."""
        if as_address(host):
            return [host]
        if not self.working:
            return [] if self.first else self.vantage.machine.addresses_of(host)
        found = (self._address(server, host).values for server in self.settings.resolvers if server in self.working)
        return list(next(filter(None, found), ()))

    def walk(self) -> list[Observation]:
        if not self.first:
            return [seen for step in ("resolvers", "names") for seen in at(step, [self._not_asked()], self.who)]
        found = at("resolvers", self._resolvers(), self.who)
        if not self.working:
            unasked = skipped("dns.resolver", "DNS", "no resolver answers, so no name was looked up", AFTER_DNS)
            found += at("names", [unasked], self.who)
        for observations in concurrently(lambda server: list(self._names(server)), self.working).values():
            found += observations
        if self.settings.is_guess:
            message = (
                f"the nodes' resolvers are not known, so this host's were asked: {format_list(self.settings.resolvers)}"
            )
            guess = [skipped("dns.resolver", "DNS", message, SET_THEM)]
            found = [*map(_as_warning, found), *at("resolvers", guess, self.who), *at("names", guess, self.who)]
        return found

    def _not_asked(self) -> Finding:
        if not self.cluster["checks_dns"]:
            return skipped("dns.resolver", "DNS", "the section `dns` is `none`", "set it to `external`")
        return skipped("dns.resolver", "DNS", "no resolver of the nodes is known", SET_THEM)

    def _resolvers(self) -> Iterator[Finding]:
        for server in self.settings.resolvers:
            by_udp, by_tcp = self.first[server, False], self.first[server, True]
            if server not in self.working:
                state = "it refuses the query" if by_udp.answered else by_udp.status
                fix = "start it, open port 53 to the nodes, or correct the nodes' resolvers"
                yield self.vantage.no_answer("dns.resolver", server, state, "the resolver does not answer", fix, server)
                continue
            problems = [
                self.vantage.no_answer(
                    "dns.resolver", server, answer.status, f"it does not answer over {way}", f"open {way.lower()}/53"
                )
                for way, answer in (("UDP", by_udp), ("TCP", by_tcp))
                if not answer.answered
            ]
            if not problems and by_udp.values != by_tcp.values:
                message = f"it answers `api` with {by_udp} over UDP, and with {by_tcp} over TCP"
                problems.append(fault("dns.resolver", server, message, "have one server take both"))
            yield from verdict("dns.resolver", server, problems, "it answers over UDP and TCP")
            yield from self.vantage.uncrossed(server)

    def _names(self, server: str) -> Iterator[Observation]:
        asked = [(record, self.who) for record in self.cluster["records"]]
        asked += [(record, [node["name"]]) for node in self.nodes for record in node["records"]]
        questions = ((record["name"], record["type"]) for record, __ in asked)
        answers = concurrently(lambda question: self._ask(server, *question), questions, AT_ONCE)
        wrong: dict[str, list[tuple[ExpectedRecord, Answer, list[str]]]] = {r["check"]: [] for r, __ in asked}
        for record, who in asked:
            if not is_right(record, (answer := answers[record["name"], record["type"]]).values):
                wrong[record["check"]].append((record, answer, who))
        for check, entries in wrong.items():
            if entries:
                affected = list(dict.fromkeys(name for *__, who in entries for name in who))
                yield from at("names", [self._mismatch(check, server, [entry[:2] for entry in entries])], affected)
            else:
                yield from at("names", [passed(check, server, "every answer is right")], self.who)
        if not wrong:
            yield from at("names", [passed("dns.endpoints", server, "the cluster needs no name of its own")], self.who)
        checks = (self._captured_searches, self._registries, self._pool_pointers)
        for findings in concurrently(lambda check: list(check(server)), checks).values():
            yield from at("names", findings, self.who)

    def _place_of(self, server: str, record: ExpectedRecord) -> str:
        """Where a PTR's name is an alias (RFC 2317), the record belongs at its target."""
        aliases = self._ask(server, record["name"], "CNAME").values if record["type"] == "PTR" else ()
        return aliases[0] if aliases else record["name"]

    def _mismatch(self, check: str, server: str, wrong: Sequence[tuple[ExpectedRecord, Answer]]) -> Finding:
        answers = format_list((f"{record['name']} with {answer}" for record, answer in wrong), SHOWN)
        subject = format_list(dict.fromkeys(record["subject"] for record, __ in wrong)) or WALKERS
        places = {record["name"]: self._place_of(server, record) for record, __ in wrong[:SHOWN]}
        fix = format_list((_mend(record, places.get(record["name"], record["name"])) for record, __ in wrong), SHOWN)
        is_serious = any(record["serious"] for record, __ in wrong)
        return fault_if(is_serious, check, subject, f"{server} answers {answers}", fix)

    def _captured_searches(self, server: str) -> Iterator[Finding]:
        own = [self.cluster["domain"]] if self.cluster["uses_domain"] else []
        if not (domains := list(dict.fromkeys((*own, *self.settings.search)))):
            return
        names = (f"{label}.{domain}" for domain in domains for label in ("*", "localhost"))
        answers, problems = concurrently(lambda name: self._address(server, name), names), []
        for domain in domains:
            anything, localhost = answers[f"*.{domain}"], answers[f"localhost.{domain}"]
            if anything.values:
                message = f"{server} resolves any name under it, to {anything}, so searches are captured"
                fix = "remove that wildcard, or take the domain out of the search list"
                problems.append(fault("dns.wildcard", domain, message, fix))
            elif not all(ip_address(address).is_loopback for address in localhost.values):
                message = f"{server} resolves it to {localhost}, where services that mean themselves will call"
                problems.append(fault("dns.localhost", f"localhost.{domain}", message, "remove that record"))
        yield from verdict(
            "dns.wildcard", server, problems, f"made-up names under {format_list(domains)} do not resolve"
        )

    def _registries(self, server: str) -> Iterator[Finding]:
        direct = (entry for entry in self.cluster["services"] if entry["step"] == "images" and not entry["is_proxied"])
        hosts = (entry["host"] for entry in direct if not as_address(entry["host"]))
        for name, answer in concurrently(lambda host: self._address(server, host), hosts).items():
            message = f"{server} answers with {answer}, so no image can be pulled"
            problem = fault("dns.registry", name, message, "give it a forwarder that works, or set a proxy or mirror")
            yield from verdict("dns.registry", name, [] if answer.values else [problem], f"{server} resolves it")

    def _pool_pointers(self, server: str) -> Iterator[Finding]:
        for address in self.cluster["unnamed_pool"]:
            if not self._ask(server, ip_address(address).reverse_pointer, "PTR").values:
                message = f"{server} has no PTR for it, so a node that gets no host name there calls itself localhost"
                yield warning("dns.reverse", f"the pool's address {address}", message, "publish PTRs for the pool")


def is_right(record: ExpectedRecord, values: Iterable[str]) -> bool:
    given = set(values)
    if record["accepted"] is None:
        return bool(given)
    return any(given >= set(right) if record["among_others"] else given == set(right) for right in record["accepted"])


def _mend(record: ExpectedRecord, name: str) -> str:
    kind, accepted = record["type"], record["accepted"]
    if accepted is None:
        return f"publish {name}"
    return f"publish exactly {name} {kind} {' and '.join(accepted[0])}" if accepted[0] else f"remove {name} {kind}"


def _as_warning(seen: Observation) -> Observation:
    finding = finding_from_json(seen["finding"])
    return {**seen, "finding": rewritten(finding, status="warn").as_json()} if finding.status == "fail" else seen


def forwarders(vantage: Vantage) -> Iterator[Finding]:
    cluster = vantage.cluster
    name = next((entry["host"] for entry in cluster["services"] if entry["step"] == "images"), cluster["domain"])
    for server, answer in concurrently(
        lambda at: vantage.machine.resolve(at, name, "A"), cluster["forwarders"]
    ).items():
        if not answer.answered:
            fix = "use a forwarder that this site can reach"
            yield vantage.no_answer("dns.forwarder", server, answer.status, "the forwarder does not answer", fix)
