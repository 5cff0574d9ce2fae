"""What each Kubernetes distribution assumes when the user says nothing."""

from __future__ import annotations

from dataclasses import dataclass

Release = tuple[int, int]


@dataclass(frozen=True)
class Distribution:
    cni: str
    pod: str
    host_prefix: int
    service: str
    sysctls_provider: str = "host"
    api_port: int = 6443
    joining_ports: tuple[int, ...] = ()  # more that nodes reach through the API's address


DISTRIBUTIONS = {
    "openshift": Distribution(
        "ovn-kubernetes", "10.128.0.0/14", 23, "172.30.0.0/16", "machine_config", joining_ports=(22623,)
    ),
    "openshift3": Distribution("openshift-sdn", "10.128.0.0/14", 23, "172.30.0.0/16", api_port=8443),
    # kubeadm has no CNI or pod range of its own: these are kubespray's.
    "kubeadm": Distribution("calico", "10.233.64.0/18", 24, "10.233.0.0/18"),
    "k3s": Distribution("flannel", "10.42.0.0/16", 24, "10.43.0.0/16"),
    "rke2": Distribution("canal", "10.42.0.0/16", 24, "10.43.0.0/16", joining_ports=(9345,)),
    "talos": Distribution("flannel", "10.244.0.0/16", 24, "10.96.0.0/12", "talos"),
}

# The values of `delivery`.
OVER_SSH, AS_MACHINE_CONFIG = "host", "machine_config"

# By the platform that an install-config names.
NAME_WITHOUT_DOTS_ON = ("openstack", "vsphere", "baremetal")
IPV6_MAY_COME_FIRST_ON = ("baremetal", "vsphere", "openstack")
VIPS_BY_DEFAULT_ON = ("openstack",)  # where the installer also makes the machines, unless the user lists them
VIPS_MAY_STRAY_ON = ("vsphere",)  # from the machine network, until a proxy or the agent installer is involved
NODES_CALL_PLATFORM_ON = ("vsphere",)  # at one address and port

INSTALLER_MACHINE_NETWORK = "10.0.0.0/16"
OVN_DEFAULT_SINCE: Release = (4, 12)

# The newest Ignition spec that each release's Machine Config Operator reads. Older 3.x specs stay accepted.
IGNITION_SINCE: dict[Release, str] = {(4, 19): "3.5.0", (4, 14): "3.4.0", (4, 7): "3.2.0", (4, 6): "3.1.0"}


def ignition_version(release: Release | None) -> str:
    if release is None:
        return "3.2.0"
    return next((spec for since, spec in IGNITION_SINCE.items() if release >= since), "2.2.0")
