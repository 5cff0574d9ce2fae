"""Verification's checks of what the cluster needs from outside: time, images, the proxy and the platform's API.

A check without a `step` decides the step of the server that it is about.
"""

from __future__ import annotations

from typing import NamedTuple

from ..findings import Check, CheckClass
from .variants import FIX_DNS_FIRST, OTHER_ROUTE, NoAnswerChecks, as_advice, from_outside, needs_rehearsal, no_answer

_FIX_NAME = "Correct the name, or DNS."

# How much an answer proves.
SERVER_IS_PROBE_HOST = needs_rehearsal(
    "network.own_host",
    "The server {subjects} is the probe host itself, so the connection did not cross that host's firewall.",
    "probe from another host",
)
ANSWERS_BY_OTHER_ROUTE = needs_rehearsal("network.another_way", "The server {subjects} answers, " + OTHER_ROUTE + ".")
SERVER_IN_INNER_RANGE = Check(
    "network.overlap",
    CheckClass.NOT_READY,
    "The address {addresses} of {subjects} lies in the {kind} network {cidr}, so the nodes cannot reach it.",
    "Move the {kind} network.",
)
CONTROLLER_IN_INNER_RANGE = Check(
    "network.overlap",
    CheckClass.NOT_READY,
    "The controller's address {subjects} lies in the {kind} network {cidr}, so the nodes cannot reach it.",
    "Move the {kind} network.",
    step="api",
)

# Time.
NTP_ANSWERS = Check("time.server", CheckClass.PASSED, "The NTP server {subjects} gives the time.", step="time")
NTP_NO_ANSWER = no_answer(
    "time.server", "The NTP server {subjects} gives no time on udp/123", "Start the server, or open udp/123.", "time"
)
SPARE_NTP_NO_ANSWER = as_advice(NTP_NO_ANSWER.error)
NTP_UNRESOLVED = Check(
    "time.server",
    CheckClass.NOT_READY,
    "The name of the NTP server {subjects} does not resolve.",
    _FIX_NAME,
    step="time",
)
SPARE_NTP_UNRESOLVED = as_advice(NTP_UNRESOLVED)
NTP_UNRESOLVED_FROM_OUTSIDE = from_outside(
    "time.server", "The name of the NTP server {subjects} does not resolve", "time"
)
NO_NTP_SERVER = Check(
    "time.server",
    CheckClass.UNPROVEN,
    "No NTP server is described or offered for {subjects}, and no public one answers, so nothing keeps the"
    " clocks together.",
    "Set `networks.ntp`, or offer an NTP server by DHCP.",
    step="time",
)
NTP_OFFSET = Check(
    "time.offset",
    CheckClass.NOT_READY,
    "The NTP server {subjects} and the machine that asked it differ by {seconds} s, so new certificates can"
    " look not yet valid.",
    "Set both clocks from the same source.",
    step="time",
)
SMALL_NTP_OFFSET = as_advice(NTP_OFFSET)
CLOCK_RIGHT = Check(
    "time.nodes", CheckClass.PASSED, "The clock of {subjects} agrees with the controller's.", step="time"
)
CLOCK_OFFSET = Check(
    "time.nodes",
    CheckClass.NOT_READY,
    "The clock of {subjects} differs from the controller's by {seconds} s.",
    "Set all clocks from one NTP source.",
    step="time",
)
SMALL_CLOCK_OFFSET = as_advice(CLOCK_OFFSET)


class ConnectionChecks(NamedTuple):
    """The checks of the first server that a node connects to: a service, or its proxy."""

    unresolved: Check
    unresolved_from_outside: Check
    untried: Check
    no_answer: NoAnswerChecks
    answers: Check


def _connection_checks(code: str, noun: str, step: str = "") -> ConnectionChecks:
    unresolved = f"The name of the {noun} {{subjects}} does not resolve"
    untried = f"The {noun} {{subjects}} was not tested, because the node has neither Python nor curl."
    return ConnectionChecks(
        unresolved=Check(code, CheckClass.NOT_READY, f"{unresolved}.", _FIX_NAME, step),
        unresolved_from_outside=from_outside(code, unresolved, step),
        untried=Check(code, CheckClass.UNPROVEN, untried, "Install Python or curl on the node.", step),
        no_answer=no_answer(
            code,
            f"The {noun} {{subjects}} cannot be reached on tcp/{{port}}",
            "Open that port to the nodes, and check their route there.",
            step,
        ),
        answers=Check(code, CheckClass.PASSED, f"The {noun} {{subjects}} answers on tcp/{{port}}.", step=step),
    )


# From the nodes, by the kind of the service.
CONNECTIONS = {
    "registry": _connection_checks("network.registry", "registry", "images"),
    "mirror": _connection_checks("network.mirror", "mirror", "images"),
    "platform": _connection_checks("platform.reach", "platform's API", "platform"),
    "proxy": _connection_checks("proxy.reach", "proxy"),
}
NO_TLS_ANSWER = {
    kind: Check(
        CONNECTIONS[kind].answers.code,
        CheckClass.NOT_READY,
        "The server {subjects} accepts a connection on tcp/{port}, and then gives no answer over TLS.",
        "Check that server, and the MTU and any TLS inspection on the way.",
        CONNECTIONS[kind].answers.step,
    )
    for kind in ("registry", "mirror", "platform")
}
WAITS_FOR_DNS = {
    kind: Check(
        f"network.{kind}",
        CheckClass.UNPROVEN,
        f"The {kind} {{subjects}} was not tested, because its name does not resolve.",
        FIX_DNS_FIRST,
        "images",
    )
    for kind in ("registry", "mirror")
}
REGISTRY_NOT_LOOKED_UP = Check(
    "network.registry",
    CheckClass.UNPROVEN,
    "The registry {subjects} was not looked up, because the section `dns` is `none`.",
    "Set `dns` to `external`.",
    step="images",
)
PROXY_WANTS_PASSWORD = Check(
    "proxy.reach",
    CheckClass.UNPROVEN,
    "The proxy {subjects} wants a password, which no probe carries, so {host} was not tested.",
    "Try `curl --proxy <the proxy's URL> https://{host}/` on the machine network.",
)
PROXY_REFUSES = Check(
    "proxy.reach",
    CheckClass.NOT_READY,
    "The proxy {subjects} does not pass a connection to {host} (status {status}).",
    "Allow that host on the proxy.",
)

# Certificates. CoreOS trusts the public CAs and the install-config's. What other nodes will trust, only they can tell.
_ADD_TO_BUNDLE = "Put the server's CA in `additionalTrustBundle`."
_TRUST_ON_NODES = "Have the nodes, and the probe host, trust the server's CA."
REGISTRY_UNTRUSTED_ON_OPENSHIFT = Check(
    "network.registry",
    CheckClass.NOT_READY,
    "The certificate of the registry {subjects} is not trusted ({reason}).",
    _ADD_TO_BUNDLE,
    step="images",
)
REGISTRY_UNTRUSTED = Check(
    "network.registry",
    CheckClass.ADVICE,
    "The certificate of the registry {subjects} is not trusted ({reason}).",
    _TRUST_ON_NODES,
    step="images",
)
NO_PUBLIC_CAS = Check(
    "network.registry",
    CheckClass.UNPROVEN,
    "The certificate of the registry {subjects} is not trusted ({reason}) on a host without public CAs.",
    "Install `ca-certificates` on that host.",
    step="images",
)
MIRROR_UNTRUSTED_ON_OPENSHIFT = Check(
    "network.mirror",
    CheckClass.NOT_READY,
    "The certificate of the mirror {subjects} is not trusted ({reason}).",
    _ADD_TO_BUNDLE,
    step="images",
)
MIRROR_UNTRUSTED = Check(
    "network.mirror",
    CheckClass.NOT_READY,
    "The certificate of the mirror {subjects} is not trusted ({reason}).",
    _TRUST_ON_NODES,
    step="images",
)

# From the installer's machine.
_OPEN_TO_INSTALLER = "Open that port to the installer's machine."
INSTALLER_REACHES_PLATFORM = Check(
    "platform.reach", CheckClass.PASSED, "The installer's machine reaches {subjects} on tcp/{port}.", step="platform"
)
INSTALLER_PLATFORM_UNRESOLVED = Check(
    "platform.reach",
    CheckClass.NOT_READY,
    "The name of the platform's API {subjects} does not resolve on the installer's machine.",
    _FIX_NAME,
    step="platform",
)
INSTALLER_ESXI_UNRESOLVED = Check(
    "platform.reach",
    CheckClass.NOT_READY,
    "The name of the ESXi host {subjects} does not resolve on the installer's machine.",
    _FIX_NAME,
    step="platform",
)
INSTALLER_PLATFORM_UNREACHABLE = Check(
    "platform.reach",
    CheckClass.NOT_READY,
    "The installer's machine cannot reach {subjects} on tcp/{port}: {state}.",
    _OPEN_TO_INSTALLER,
    step="platform",
)
INSTALLER_PLATFORM_BEHIND_PROXY = Check(
    "platform.reach",
    CheckClass.NOT_READY,
    "The proxy of the installer's machine does not pass a connection to {subjects} on tcp/{port}.",
    _OPEN_TO_INSTALLER,
    step="platform",
)
