"""What CoreOS and Talos nodes need, as files for the installer: those nodes do not exist yet."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from ...module_utils.addresses import of_family
from ...module_utils.hosts.firewall import nftables
from ..catalog.distributions import ignition_version
from ..description.model import Cluster
from ..planning.model import Plan

GUARD_FILE = "/etc/nftables/day0.nft"
OFFLOAD_HOOK = "/etc/NetworkManager/dispatcher.d/99-day0-vmxnet3-offload"
OFFLOAD_SCRIPT = (
    "#!/bin/sh",
    '[ "$2" = up ] && ethtool -i "$1" | grep -qx "driver: vmxnet3" || exit 0',
    'ethtool -K "$1" tx-udp_tnl-segmentation off tx-udp_tnl-csum-segmentation off',
)


def manifests_for(plan: Plan, section: str) -> dict[str, str]:
    """By file name."""
    chosen = plan.cluster.sections[section]
    documents: Iterator[tuple[str, Any]] = iter(())
    if chosen.provider == "machine_config":
        documents = _node_settings(plan)
    elif chosen.provider == "talos":
        documents = _talos_patch(plan)
    elif chosen.options.get("delivery") == "machine_config":
        documents = _firewall(plan)
    return {name: yaml.safe_dump(document, sort_keys=False, width=1_000_000) for name, document in documents}


def _node_settings(plan: Plan) -> Iterator[tuple[str, Any]]:
    cluster = plan.cluster
    kernel = {
        "/etc/sysctl.d/90-day0.conf": [f"{name} = {value}" for name, value in plan.sysctls.items()],
        "/etc/modules-load.d/day0.conf": list(plan.kernel_modules),
    }
    servers = [f"server {server} iburst" for server in cluster.networks.ntp]
    chrony = [*servers, "driftfile /var/lib/chrony/drift", "makestep 1.0 3", "rtcsync", "logdir /var/log/chrony"]
    for pool in _pools(cluster):
        if plan.sysctls:
            yield _machine_config(cluster, pool, "sysctls", {path: lines for path, lines in kernel.items() if lines})
        if servers:
            yield _machine_config(cluster, pool, "chrony", {"/etc/chrony.conf": chrony})
        if cluster.platform.options.get("offload_workaround"):
            yield _machine_config(cluster, pool, "offload", {OFFLOAD_HOOK: OFFLOAD_SCRIPT})
    if cluster.cni_options.get("ip_forwarding") == "global":
        ovn = {"type": "OVNKubernetes", "ovnKubernetesConfig": {"gatewayConfig": {"ipForwarding": "Global"}}}
        head = {"apiVersion": "operator.openshift.io/v1", "kind": "Network", "metadata": {"name": "cluster"}}
        yield "cluster-network-03-config.yml", {**head, "spec": {"defaultNetwork": ovn}}


def _pools(cluster: Cluster) -> list[str]:
    return ["master", "worker", *(["arbiter"] if "arbiter" in cluster.roles else [])]


def _machine_config(
    cluster: Cluster, pool: str, topic: str, files: Mapping[str, Sequence[str]], unit: Sequence[str] = ()
) -> tuple[str, Any]:
    version, name = ignition_version(cluster.release), f"99-day0-{pool}-{topic}"
    by_spec = {"filesystem": "root"} if version.startswith("2.") else {"overwrite": True}
    entries = [
        {
            "path": path,
            "mode": 0o755 if lines[0].startswith("#!") else 0o644,
            **by_spec,
            "contents": {"source": _data_url(lines)},
        }
        for path, lines in files.items()
    ]
    config: dict[str, Any] = {"ignition": {"version": version}, "storage": {"files": entries}}
    if unit:
        config["systemd"] = {
            "units": [{"name": f"day0-{topic}.service", "enabled": True, "contents": "\n".join([*unit, ""])}]
        }
    return f"{name}.yaml", {
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfig",
        "metadata": {"name": name, "labels": {"machineconfiguration.openshift.io/role": pool}},
        "spec": {"config": config},
    }


def _data_url(lines: Sequence[str]) -> str:
    return "data:text/plain;charset=utf-8;base64," + base64.b64encode("\n".join([*lines, ""]).encode()).decode()


def _firewall(plan: Plan) -> Iterator[tuple[str, Any]]:
    """Changing a MachineConfig reboots its pool. So this guards three services only, and names no worker."""
    cluster = plan.cluster
    machine, pods = (
        [str(cidr) for cidr in cidrs] for cidrs in (cluster.networks.machine_ranges, cluster.networks.pod_ranges)
    )
    etcd = [
        str(ip) for node in cluster.members if node.role in ("bootstrap", "control_plane", "arbiter") for ip in node.ips
    ]
    guards = {
        "2379-2380": (etcd or machine) + pods,
        "22623-22624": machine + list(plan.parties.get("load_balancer", ())),
        "10250": machine + pods,
    }
    for pool in _pools(cluster):
        rules = []
        for ports, sources in guards.items():
            if pool != "worker" or ports == "10250":
                rules += [
                    f"{word} saddr {source} tcp dport {ports} accept"
                    for version, (word, __) in nftables.FAMILIES.items()
                    for source in of_family(dict.fromkeys(sources), version)
                ]
                rules.append(f"tcp dport {ports} ct state new drop")
        ruleset = nftables.ruleset(cluster.domain, machine, (), rules)
        yield _machine_config(
            cluster, pool, "nftables", {GUARD_FILE: ruleset}, nftables.loader_unit(cluster.domain, GUARD_FILE)
        )


def _talos_patch(plan: Plan) -> Iterator[tuple[str, Any]]:
    machine: dict[str, Any] = {"sysctls": dict(plan.sysctls)}
    # Talos's kernel has bridge filtering and connection tracking built in, so no module is listed.
    if plan.cluster.networks.ntp:
        machine["time"] = {"servers": list(plan.cluster.networks.ntp)}
    yield "talos-patch.yaml", {"machine": machine}
