"""Checks on the resources that configure a third-party CNI on OpenShift: `CiliumConfig` and `AntreaInstall`."""

from __future__ import annotations

from dataclasses import replace

from ..findings import Check, CheckClass

CILIUM_PORT_UNKNOWN = Check(
    "network.cni",
    CheckClass.ADVICE,
    "Cilium on OpenShift uses udp/8472 or udp/4789. The key `{subjects}` is not set, so both must be open.",
    "Set `{subjects}` to the `tunnelPort` of your CiliumConfig, or to 8472 if it has none.",
)
CILIUM_PORT_NOT_PLANNED = Check(
    "network.manifests",
    CheckClass.ERROR,
    "The CiliumConfig in {subjects} puts the overlay on udp/{port}, which the plan does not open.",
    "Set `cni_options.tunnel_port: {port}`, or correct `tunnelPort` in that file.",
)

_SET_DEFAULT_MTU = "Set `defaultMTU: 0` in the AntreaInstall's `antreaAgentConfig`, so that Antrea finds the MTU itself"
ANTREA_MTU_TOO_LARGE = Check(
    "mtu.pod",
    CheckClass.ERROR,
    "With the AntreaInstall in {subjects}, pods get an MTU of {pod_mtu}, but Antrea leaves {fits} of {mtu} bytes.",
    f"{_SET_DEFAULT_MTU}, or set `networks.mtu` to the real MTU.",
)
ANTREA_MTU_TOO_LARGE_WARNING = replace(ANTREA_MTU_TOO_LARGE, check_class=CheckClass.ADVICE)
ANTREA_MTU_UNKNOWN = Check(
    "mtu.pod",
    CheckClass.ADVICE,
    "Without `defaultMTU`, Antrea's operator gives pods an MTU of {pod_mtu}, and `{subjects}` leaves only {fits}.",
    f"{_SET_DEFAULT_MTU}. Then set `cni_options.mtu: {{fits}}`.",
)
