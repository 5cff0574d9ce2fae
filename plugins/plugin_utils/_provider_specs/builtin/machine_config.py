"""Describes the provider that writes kernel settings for CoreOS nodes as MachineConfigs."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping, Sequence

from ....module_utils._core.checks import provider_settings
from ....module_utils._core.findings import Finding
from ..._catalog.distributions import ignition_version
from ..._model.cluster import Cluster
from ..._model.plan import Plan
from ..spec import FilesSpec, ProviderSpec
from . import installer

# The last file wins, and the Machine Config Operator's own, such as inotify.conf, sort after any number.
SYSCTL_FILE = "/etc/sysctl.d/zz-day0.conf"
OFFLOAD_HOOK = "/etc/NetworkManager/dispatcher.d/99-day0-vmxnet3-offload"
OFFLOAD_SCRIPT = (
    "#!/bin/sh",
    '[ "$2" = up ] && ethtool -i "$1" | grep -qx "driver: vmxnet3" || exit 0',
    'ethtool -K "$1" tx-udp_tnl-segmentation off tx-udp_tnl-csum-segmentation off',
)


def node_settings(plan: Plan) -> dict[str, str]:
    """Return the manifests for the sysctls, the time servers, the offload and OVN's forwarding, by file name."""
    cluster = plan.cluster
    manifests: dict[str, str] = {}
    kernel = {SYSCTL_FILE: [f"{name} = {value}" for name, value in plan.sysctls.items()]}
    if plan.kernel_modules:
        kernel["/etc/modules-load.d/day0.conf"] = list(plan.kernel_modules)
    servers = [f"server {server} iburst" for server in cluster.networks.ntp]
    chrony = [*servers, "driftfile /var/lib/chrony/drift", "makestep 1.0 3", "rtcsync", "logdir /var/log/chrony"]
    for pool in pools(cluster):
        if plan.sysctls:
            manifests |= machine_config(cluster, pool, "sysctls", kernel)
        if servers:
            manifests |= machine_config(cluster, pool, "chrony", {"/etc/chrony.conf": chrony})
        if cluster.platform.options.get("offload_workaround"):
            manifests |= machine_config(cluster, pool, "offload", {OFFLOAD_HOOK: OFFLOAD_SCRIPT})
    if cluster.cni_options.get("ip_forwarding") == "global":
        ovn = {"type": "OVNKubernetes", "ovnKubernetesConfig": {"gatewayConfig": {"ipForwarding": "Global"}}}
        head = {"apiVersion": "operator.openshift.io/v1", "kind": "Network", "metadata": {"name": "cluster"}}
        manifests["cluster-network-03-config.yml"] = installer.as_yaml({**head, "spec": {"defaultNetwork": ovn}})
    return manifests


def pools(cluster: Cluster) -> list[str]:
    """Return the names of the cluster's MachineConfigPools."""
    return ["master", "worker", "arbiter"] if "arbiter" in cluster.roles else ["master", "worker"]


def machine_config(
    cluster: Cluster, pool: str, topic: str, files: Mapping[str, Sequence[str]], unit: Sequence[str] = ()
) -> dict[str, str]:
    """Return one MachineConfig by its file name. It writes these files, and enables the unit if one is given."""
    version, name = ignition_version(cluster.release), f"99-day0-{pool}-{topic}"
    spec_fields = {"filesystem": "root"} if version.startswith("2.") else {"overwrite": True}
    storage = [
        {
            "path": path,
            "mode": 0o755 if lines[0].startswith("#!") else 0o644,
            **spec_fields,
            "contents": {"source": _data_url(lines)},
        }
        for path, lines in files.items()
    ]
    config: dict[str, object] = {"ignition": {"version": version}, "storage": {"files": storage}}
    if unit:
        service = {"name": f"day0-{topic}.service", "enabled": True, "contents": "\n".join([*unit, ""])}
        config["systemd"] = {"units": [service]}
    document = {
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfig",
        "metadata": {"name": name, "labels": {"machineconfiguration.openshift.io/role": pool}},
        "spec": {"config": config},
    }
    return {f"{name}.yaml": installer.as_yaml(document)}


def _data_url(lines: Sequence[str]) -> str:
    return "data:text/plain;charset=utf-8;base64," + base64.b64encode("\n".join([*lines, ""]).encode()).decode()


def require_openshift(cluster: Cluster, section: str) -> Iterator[Finding]:
    """Report an error if a section is delivered as a MachineConfig to a cluster that cannot take one."""
    if cluster.sections[section].as_files and not cluster.is_openshift:
        yield provider_settings.MACHINE_CONFIG_NEEDS_OPENSHIFT.about(section, section=section)


def _checks(cluster: Cluster) -> Iterator[Finding]:
    yield from require_openshift(cluster, "sysctls")
    if cluster.platform.options.get("offload_workaround") and cluster.may_run((4, 10), None):
        yield provider_settings.OFFLOAD_MANIFEST_NOT_NEEDED.about("platform.offload_workaround")


PROVIDERS = (
    ProviderSpec(
        "sysctls",
        "machine_config",
        summary="MachineConfigs, in `manifests/` of the output folder. To deliver them too, set `manifests` to the"
        " installer's folder, or `assisted` with credentials",
        files=FilesSpec(node_settings, installer.undelivered, installer.carrier),
        takes=("extra",),
        platform_takes=("offload_workaround",),
        checks=_checks,
    ),
)
