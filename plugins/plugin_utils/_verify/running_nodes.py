"""Judges what a node that is up has measured: its own settings, its firewall and its path."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.checks import verify_addresses, verify_dns, verify_nodes, verify_services
from ...module_utils._core.findings import Finding
from ...module_utils._core.results import Result
from ...module_utils._probes.arguments import ExpectedNode
from ...module_utils._probes.measurements import ListeningNode, RunningNodeMeasurements
from .._jobs.job import findings_in
from .._model.node import Node
from .._model.plan import Plan
from .node_path import judge_path
from .path import PathFinding, on_own_paths
from .services import CLOCK_ERROR, CLOCK_WARNING
from .source import JudgedSource

IP_FORWARD = "net.ipv4.ip_forward"
DEBIAN_HOST_ADDRESS = "127.0.1.1"  # Debian's installer puts the host name there


def judge_own_path(
    measured: RunningNodeMeasurements, node: ExpectedNode, source: JudgedSource
) -> Iterator[PathFinding]:
    name = node["name"]
    yield from judge_path(measured["path"], [node], source)
    findings = [verify_addresses.LINK_UP.about(name), *_judge_default_routes(measured, node, source)]
    absent = [address for address in node["addresses"] if not source.is_own(address)]
    if absent:
        findings.append(verify_addresses.NODE_LACKS_ADDRESS.about(name, addresses=absent))
    else:
        findings.append(verify_addresses.NODE_HAS_ADDRESS.about(name))
    if source.expected["checks_dns"] and not measured["path"]["settings"]["resolvers"]:
        findings.append(verify_dns.NODE_HAS_NO_RESOLVER.about(name))
    yield from on_own_paths(findings)


def _judge_default_routes(
    measured: RunningNodeMeasurements, node: ExpectedNode, source: JudgedSource
) -> Iterator[Finding]:
    """Judge the route from which the kubelet takes the node's address. A running cluster has been told otherwise."""
    for own, interface in source.interfaces.items():
        address = str(own.ip)
        if address not in node["addresses"]:
            continue
        found = measured["default_interfaces"][address]
        is_error = source.expected["phase"] == "install" and address == node["addresses"][0]
        if found is None:
            missing = verify_addresses.NO_DEFAULT_ROUTE if is_error else verify_addresses.NO_DEFAULT_ROUTE_ADVICE
            yield missing.about(node["name"], version=own.version)
        elif found != interface:
            wrong = verify_addresses.WRONG_DEFAULT_ROUTE if is_error else verify_addresses.WRONG_DEFAULT_ROUTE_ADVICE
            yield wrong.about(node["name"], found=found, wanted=interface)


def judge_settings(plan: Plan, node: Node, measured: ListeningNode) -> Iterator[Finding]:
    if plan.sysctls and plan.cluster.sections["sysctls"].provider != "none":
        yield from list(_wrong_sysctls(plan, node, measured)) or [verify_nodes.SYSCTLS_RIGHT.about(node.name)]
    yield from _judge_interface(plan, node, measured)
    yield _judge_own_name(plan, node, measured)


def _wrong_sysctls(plan: Plan, node: Node, measured: ListeningNode) -> Iterator[Finding]:
    wanted, live = plan.sysctls_of(node), measured["sysctls"]
    for key, value in wanted.items():
        if key not in live:
            yield verify_nodes.SYSCTL_MISSING.about(node.name, key=key, wanted=value)
        elif live[key] != " ".join(value.split()):
            yield verify_nodes.SYSCTL_WRONG.about(node.name, key=key, value=live[key], wanted=value)
    if live.get(IP_FORWARD) == "1" and node.role in plan.cluster.node_roles:
        for key, value in live.items():
            if key not in wanted and value == "0":
                yield verify_nodes.INTERFACE_NOT_FORWARDING.about(node.name, key=key)


def _judge_interface(plan: Plan, node: Node, measured: ListeningNode) -> Iterator[Finding]:
    cluster, mtu = plan.cluster, measured["peer"]["mtu"]
    if mtu and cluster.networks.mtu not in (None, mtu):
        yield verify_nodes.MTU_NOT_AS_PLANNED.about(node.name, mtu=mtu, planned=cluster.networks.mtu)
    if "vxlan" in cluster.tunnels and measured["offloads_tunnels"]:
        if cluster.sections["sysctls"].runs_on_nodes and not cluster.is_openshift:
            yield verify_nodes.TUNNEL_OFFLOAD_ON_MANAGED_NODE.about(node.name)
        else:
            yield verify_nodes.TUNNEL_OFFLOAD.about(node.name)


def _judge_own_name(plan: Plan, node: Node, measured: ListeningNode) -> Finding:
    """Judge the node's host name. The kubelet, kubeadm and k3s ignore loopback. OpenShift 3 finds etcd by that name."""
    loopback = [ip for ip in measured["own_name_addresses"] if ip.startswith("127.") or ip == "::1"]
    if loopback and plan.cluster.distribution == "openshift3":
        return verify_dns.OWN_NAME_IS_LOOPBACK.about(node.name)
    if loopback and DEBIAN_HOST_ADDRESS not in loopback:
        return verify_dns.OWN_NAME_IS_LOOPBACK_ADVICE.about(node.name)
    return verify_dns.OWN_NAME_RIGHT.about(node.name)


def judge_clock(name: str, node_time: float, job_started: float, job_ended: float) -> Finding:
    """Compare a node's clock with the controller's. It was read at some time during the job, so allow for that."""
    offset = max(0, job_started - node_time, node_time - job_ended)
    if offset <= CLOCK_WARNING:
        return verify_services.CLOCK_RIGHT.about(name)
    check = verify_services.CLOCK_OFFSET if offset > CLOCK_ERROR else verify_services.SMALL_CLOCK_OFFSET
    return check.about(name, seconds=round(offset))


def judge_firewall(name: str, preview: Result) -> Finding:
    """Judge a preview of the node's firewall. Only its stored state may differ, because that filters nothing."""
    for finding in findings_in(preview):
        if finding.status == "fail":
            return verify_nodes.FIREWALL_NOT_READ.about(name, error=finding.message, error_fix=finding.fix)
    changed_kinds = {change["kind"] for change in preview["changes"]}
    if "service" in changed_kinds:
        return verify_nodes.FIREWALL_INACTIVE.about(name)
    if "file" in changed_kinds:
        return verify_nodes.FIREWALL_OUTDATED.about(name)
    return verify_nodes.FIREWALL_ACTIVE.about(name)
