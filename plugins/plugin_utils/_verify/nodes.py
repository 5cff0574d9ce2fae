"""Judges what running nodes say of themselves."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.findings import Finding, fault, fault_if, passed, rewritten, warning
from ...module_utils._core.results import Observation, RunningNode
from ...module_utils._probes.services import CLOCK_FAULT, CLOCK_WARNING
from ...module_utils._probes.vantage import BESIDE_THE_PATH, WALKERS, at, verdict
from .._description.model import Node
from .._jobs.job import Answer, findings_in
from .._plan.model import Plan
from . import filters

FORWARDING = "net.ipv4.ip_forward"
IN_FORCE = "security_groups.in_force"
DEBIANS_OWN = "127.0.1.1"


def judge(plan: Plan, node: Node, listened: Answer) -> Iterator[Observation]:
    name, facts = node.name, listened["result"]["facts"]["running_node"]
    yield from at("settings", _sysctls(plan, node, facts), [name])
    if plan.cluster.sections["security_groups"].runs_on_nodes:
        yield from at(BESIDE_THE_PATH, filters.exposed_on_node(plan, node))
    yield from at("peers", _interface(plan, facts), [name])
    yield from at("time", [_clock(facts, listened)], [name])
    yield from at("names", [_own_name(plan, facts)], [name])


def _sysctls(plan: Plan, node: Node, facts: RunningNode) -> list[Finding]:
    wanted, live = plan.sysctls_of(node), facts["sysctls"]
    problems = [
        fault("sysctls.live", WALKERS, f"{key} is {live.get(key, 'missing')}, not {value}", "run the sysctls role")
        for key, value in wanted.items()
        if live.get(key) != " ".join(value.split())
    ]
    if live.get(FORWARDING) == "1" and node.role in plan.cluster.node_roles:
        closed = [key for key in live if key not in wanted and live[key] == "0"]
        problems += [
            fault("sysctls.live", WALKERS, f"{key} is 0, so pods have no egress", "set it to 1") for key in closed
        ]
    is_checked = plan.sysctls and plan.cluster.sections["sysctls"].provider != "none"
    return verdict("sysctls.live", WALKERS, problems, "each has its value") if is_checked else []


def _interface(plan: Plan, facts: RunningNode) -> Iterator[Finding]:
    mtu, planned = facts["peer"]["mtu"], plan.cluster.networks.mtu
    if mtu and planned not in (None, mtu):
        yield fault(
            "mtu.interfaces",
            WALKERS,
            f"its MTU is {mtu}, and the plan's is {planned}",
            "correct the node's MTU, or `networks.mtu`",
        )
    if "vxlan" in plan.cluster.tunnels and facts["offloads_tunnels"]:
        message = "vmxnet3's tunnel offload is on, which is known to corrupt VXLAN packets"
        fix = "turn off tx-udp_tnl-segmentation with ethtool"
        if plan.cluster.sections["sysctls"].runs_on_nodes and not plan.cluster.is_openshift:
            fix = "set `platform.offload_workaround: true`, and run provision"
        yield warning("platform.offload", WALKERS, message, fix)


def _clock(facts: RunningNode, listened: Answer) -> Finding:
    """It was read at some time during its call, so the call's length is allowed for."""
    offset = max(0, listened["started"] - facts["time"], facts["time"] - listened["ended"])
    if offset <= CLOCK_WARNING:
        return passed("time.nodes", WALKERS, "their clocks agree with the controller's")
    message = f"clocks differ from the controller's: {facts['peer']['name']} by {offset:.0f} s"
    return fault_if(offset > CLOCK_FAULT, "time.nodes", WALKERS, message, "set all from one NTP source")


def _own_name(plan: Plan, facts: RunningNode) -> Finding:
    """The kubelet, kubeadm and k3s pass over a loopback address. OpenShift 3 calls etcd by the node's name."""
    loopback = [ip for ip in facts["own_addresses"] if ip.startswith("127.") or ip == "::1"]
    depends_on_it = plan.cluster.distribution == "openshift3"
    if loopback and (depends_on_it or DEBIANS_OWN not in loopback):
        message = "its own name resolves to loopback, where its peers' services do not listen"
        return fault_if(depends_on_it, "node.own_name", WALKERS, message, "correct /etc/hosts")
    return passed("node.own_name", WALKERS, "nothing that depends on its name leads to loopback")


def rules_in_force(compared: Answer) -> Iterator[Finding]:
    """Judge a preview of the node's firewall. Only its stored entry may differ, since that filters nothing."""
    check, kinds = IN_FORCE, {change["kind"]: change["action"] for change in compared["result"]["changes"]}
    if faults := [finding for finding in findings_in(compared) if finding.status == "fail"]:
        message = f"its firewall was not read: {faults[0].message}"
        yield rewritten(faults[0], check=check, status="skipped", subject=WALKERS, message=message)
    elif "service" in kinds:
        message = "our firewall is not in force there, or has been changed by hand"
        yield fault(check, WALKERS, message, "run provision")
    elif "file" in kinds:
        message = "The node's firewall was made from another plan, so it does not filter as this description says."
        yield fault(check, WALKERS, message, "Run provision.")
    else:
        yield passed(check, WALKERS, "our firewall is in force")
