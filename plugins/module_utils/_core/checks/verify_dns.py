"""Verification's checks of the nodes' resolvers, and of the names that they answer.

A check named `..._ADVICE` is for a record that the install can do without, or for resolvers that were only guessed.
"""

from __future__ import annotations

from typing import NamedTuple

from ..findings import Check, CheckClass
from .variants import FIX_DNS_FIRST, as_advice, from_outside, no_answer

_SET_RESOLVERS = "Set `networks.nameservers`."

# These hold for both of the steps `resolvers` and `names`.
DNS_CHECKS_OFF = Check(
    "dns.resolver",
    CheckClass.UNPROVEN,
    "DNS was not checked for {subjects}, because the section `dns` is `none`.",
    "Set `dns` to `external`.",
)
RESOLVERS_UNKNOWN = Check("dns.resolver", CheckClass.UNPROVEN, "No resolver of {subjects} is known.", _SET_RESOLVERS)
RESOLVERS_GUESSED = Check(
    "dns.resolver",
    CheckClass.UNPROVEN,
    "The nodes' resolvers are not known, so those of the probe host were asked: {subjects}.",
    _SET_RESOLVERS,
)

# The resolvers.
RESOLVER_ANSWERS = Check(
    "dns.resolver", CheckClass.PASSED, "The resolver {subjects} answers over UDP and TCP.", step="resolvers"
)
RESOLVER_NO_ANSWER = no_answer(
    "dns.resolver",
    "The resolver {subjects} does not answer on port 53",
    "Start the resolver, open port 53 to the nodes, or correct the nodes' resolvers.",
    "resolvers",
)
RESOLVER_NO_ANSWER_ADVICE = as_advice(RESOLVER_NO_ANSWER.error)
PROTOCOL_BLOCKED = Check(
    "dns.resolver",
    CheckClass.NOT_READY,
    "The resolver {subjects} does not answer on {protocol}/53: {state}.",
    "Open {protocol}/53.",
    step="resolvers",
)
PROTOCOL_BLOCKED_ADVICE = as_advice(PROTOCOL_BLOCKED)
PROTOCOL_BLOCKED_FROM_OUTSIDE = from_outside(
    "dns.resolver", "The resolver {subjects} does not answer on {protocol}/53", "resolvers"
)
PROTOCOLS_DISAGREE = Check(
    "dns.resolver",
    CheckClass.NOT_READY,
    "The resolver {subjects} answers `api` with {by_udp} over UDP, and with {by_tcp} over TCP.",
    "Have one server take both UDP and TCP.",
    step="resolvers",
)
PROTOCOLS_DISAGREE_ADVICE = as_advice(PROTOCOLS_DISAGREE)
NODE_HAS_NO_RESOLVER = Check(
    "node.resolver",
    CheckClass.NOT_READY,
    "The file /etc/resolv.conf of {subjects} names no resolver.",
    "Give the node a resolver, by DHCP or in its own network settings.",
    step="resolvers",
)
FORWARDER_NO_ANSWER = Check(
    "dns.forwarder",
    CheckClass.NOT_READY,
    "The forwarder {subjects} does not answer on port 53: {state}.",
    "Use a forwarder that this site can reach.",
)
FORWARDER_NO_ANSWER_FROM_OUTSIDE = from_outside("dns.forwarder", "The forwarder {subjects} does not answer on port 53")


class RecordChecks(NamedTuple):
    """The checks of one purpose of DNS records. `names` and `records` hold every affected name and wanted record."""

    right: Check
    wrong: Check
    wrong_advice: Check
    unwanted: Check
    unwanted_advice: Check


def _record_checks(code: str, description: str) -> RecordChecks:
    message = "The resolver {server} answers the {type} query for {names} with {answer}."
    wrong = Check(code, CheckClass.NOT_READY, message, "Publish exactly {records}.", "names")
    unwanted = Check(code, CheckClass.NOT_READY, message, "Remove the {type} record of {names}.", "names")
    right = Check(code, CheckClass.PASSED, "The resolver {subjects} gives the right " + description + ".", step="names")
    return RecordChecks(right, wrong, as_advice(wrong), unwanted, as_advice(unwanted))


# The records.
RECORDS = {
    "endpoints": _record_checks("dns.endpoints", "addresses for the cluster's endpoints"),
    "forward": _record_checks("dns.forward", "address for each node's name"),
    "reverse": _record_checks("dns.reverse", "name for each node's address"),
    "extra": _record_checks("dns.extra", "answer for each extra record"),
}
NO_RECORDS_NEEDED = Check(
    "dns.endpoints",
    CheckClass.PASSED,
    "The cluster needs no DNS record of its own at the resolver {subjects}.",
    step="names",
)
NAMES_NOT_LOOKED_UP = Check(
    "dns.resolver",
    CheckClass.UNPROVEN,
    "No resolver answers, so no name was looked up for {subjects}.",
    FIX_DNS_FIRST,
    step="names",
)
MANAGED_RECORDS_MISSING = Check(
    "dns.resolver",
    CheckClass.ADVICE,
    "The resolver {subjects} does not give all of the records that provision manages.",
    "Run provision. If provision has run, check that this resolver asks our DNS server.",
    step="names",
)
MANAGED_RECORDS_HIDDEN = Check(
    "dns.resolver",
    CheckClass.ADVICE,
    "The resolver {subjects} does not give all of the records that provision manages.",
    "Run provision. If provision has run, check that this resolver asks our DNS server,"
    " and that the view {view}, from `dns.{key}`, is the one that matches this client.",
    step="names",
)
NO_WILDCARD = Check(
    "dns.wildcard", CheckClass.PASSED, "The resolver {subjects} resolves no made-up name under {domains}.", step="names"
)
WILDCARD = Check(
    "dns.wildcard",
    CheckClass.NOT_READY,
    "The resolver {server} resolves any name under {subjects} to {answer}, so the search list captures other names.",
    "Remove that wildcard, or take the domain out of the search list.",
    step="names",
)
WILDCARD_ADVICE = as_advice(WILDCARD)
LOCALHOST = Check(
    "dns.localhost",
    CheckClass.NOT_READY,
    "The resolver {server} resolves {subjects} to {answer}, so services will connect there instead of to themselves.",
    "Remove that record.",
    step="names",
)
LOCALHOST_ADVICE = as_advice(LOCALHOST)
REGISTRY_RESOLVES = Check("dns.registry", CheckClass.PASSED, "The resolver {server} resolves {subjects}.", step="names")
REGISTRY_UNRESOLVED = Check(
    "dns.registry",
    CheckClass.NOT_READY,
    "The resolver {server} answers {subjects} with {answer}, so no image can be pulled.",
    "Give the resolver a forwarder that works, or set a proxy or a mirror.",
    step="names",
)
REGISTRY_UNRESOLVED_ADVICE = as_advice(REGISTRY_UNRESOLVED)
POOL_WITHOUT_PTR = Check(
    "dns.reverse",
    CheckClass.ADVICE,
    "The resolver {server} has no PTR record for the DHCP pool's address {subjects}, so a node that gets no"
    " host name there calls itself localhost.",
    "Publish PTR records for the pool.",
    step="names",
)
OWN_NAME_RIGHT = Check(
    "node.own_name",
    CheckClass.PASSED,
    "Nothing that depends on the host name of {subjects} leads to loopback.",
    step="names",
)
OWN_NAME_IS_LOOPBACK = Check(
    "node.own_name",
    CheckClass.NOT_READY,
    "The host name of {subjects} resolves to loopback on that node, where the cluster's services do not listen.",
    "Correct /etc/hosts.",
    step="names",
)
OWN_NAME_IS_LOOPBACK_ADVICE = as_advice(OWN_NAME_IS_LOOPBACK)

# The installer's machine.
INSTALLER_RESOLVES = Check(
    "dns.installer", CheckClass.PASSED, "The installer's machine resolves {subjects} to {addresses}.", step="names"
)
INSTALLER_PROXY_RESOLVES = Check(
    "dns.installer", CheckClass.PASSED, "The proxy of the installer's machine looks up {subjects}.", step="names"
)
INSTALLER_RESOLVER_SILENT = Check(
    "dns.installer",
    CheckClass.NOT_READY,
    "The resolver of the installer's machine gives no answer for {subjects}.",
    "Correct /etc/resolv.conf there. If the installer runs elsewhere, set `probe.installer`.",
    step="names",
)
INSTALLER_RESOLVER_SILENT_FROM_OUTSIDE = from_outside(
    "dns.installer", "The resolver of the installer's machine gives no answer for {subjects}", "names"
)
INSTALLER_CANNOT_RESOLVE = Check(
    "dns.installer",
    CheckClass.NOT_READY,
    "The installer's machine cannot resolve {subjects}.",
    "Publish the name where that machine's resolver looks. If the installer runs elsewhere, set `probe.installer`.",
    step="names",
)
INSTALLER_WRONG_ADDRESS = Check(
    "dns.installer",
    CheckClass.NOT_READY,
    "The installer's machine resolves {subjects} to {addresses}, not {wanted}.",
    "Correct its resolver or /etc/hosts. If that address leads to the cluster, set it in `endpoints` as public.",
    step="names",
)
