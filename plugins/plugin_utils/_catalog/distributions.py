"""What each Kubernetes distribution assumes when the user says nothing."""

from __future__ import annotations

from dataclasses import dataclass

Release = tuple[int, int]
DOCKER_HUB = "registry-1.docker.io"  # where `docker.io` is pulled from


@dataclass(frozen=True)
class Distribution:
    """The defaults and the needs of one distribution."""

    cni: str
    pod: str
    host_prefix: int
    service: str
    registries: tuple[str, ...]  # that nodes pull from, unless there are mirrors
    sysctls_provider: str = "host"
    api_port: int = 6443
    joining_ports: tuple[int, ...] = ()  # further ports that nodes reach at the API's IP address
    ntp: str = "pool.ntp.org"  # the time server that its nodes use when they are given none
    waits_for_ntp: bool = False
    needs_names: bool = False  # its endpoints and nodes must have DNS records
    needs_balancer: bool = True  # several masters need a load balancer or a VIP, or nodes cannot find them all
    etcd_may_stand_apart: bool = True  # etcd may run on other machines than the masters
    etcd_machines_are_nodes: bool = False  # those machines run a kubelet and the CNI too

    @property
    def is_installed_over_ssh(self) -> bool:
        return self.sysctls_provider == OVER_SSH


DISTRIBUTIONS = {
    "openshift": Distribution(
        "ovn-kubernetes",
        "10.128.0.0/14",
        23,
        "172.30.0.0/16",
        ("quay.io",),
        "machine_config",
        joining_ports=(22623,),
        needs_names=True,
        etcd_may_stand_apart=False,
    ),
    "openshift3": Distribution(
        "openshift-sdn", "10.128.0.0/14", 23, "172.30.0.0/16", ("quay.io",), api_port=8443, needs_names=True
    ),
    # kubeadm has no CNI or pod range of its own: these are kubespray's.
    "kubeadm": Distribution("calico", "10.233.64.0/18", 24, "10.233.0.0/18", ("registry.k8s.io",)),
    "k3s": Distribution(
        "flannel", "10.42.0.0/16", 24, "10.43.0.0/16", (DOCKER_HUB,), needs_balancer=False, etcd_machines_are_nodes=True
    ),
    "rke2": Distribution(
        "canal",
        "10.42.0.0/16",
        24,
        "10.43.0.0/16",
        (DOCKER_HUB,),
        joining_ports=(9345,),
        needs_balancer=False,
        etcd_machines_are_nodes=True,
    ),
    "talos": Distribution(
        "flannel",
        "10.244.0.0/16",
        24,
        "10.96.0.0/12",
        ("ghcr.io", "registry.k8s.io"),
        "talos",
        ntp="time.cloudflare.com",
        waits_for_ntp=True,
        etcd_may_stand_apart=False,
    ),
}

# The values of `delivery`.
OVER_SSH, AS_MACHINE_CONFIG = "host", "machine_config"

# By the platform that an install-config names.
NAME_WITHOUT_DOTS_ON = ("openstack", "vsphere", "baremetal")
IPV6_MAY_COME_FIRST_ON = ("baremetal", "vsphere", "openstack")
VIPS_BY_DEFAULT_ON = ("openstack",)  # where the installer also makes the machines, unless the user lists them
VIPS_MAY_STRAY_ON = ("vsphere",)  # from the machine network, until a proxy or the agent installer is involved
NODES_CALL_PLATFORM_ON = ("vsphere",)  # at one address and port
IRONIC_ON = ("baremetal",)  # with IPI

IRONIC_MTU = 1500  # below it, inspection can fail
INSTALLER_MACHINE_NETWORK = "10.0.0.0/16"
INSTALLER_PROVISIONING_NETWORK = "172.22.0.0/24"
OVN_DEFAULT_SINCE: Release = (4, 12)

# The newest Ignition spec that each release's Machine Config Operator reads. Older 3.x specs stay accepted.
IGNITION_SINCE: dict[Release, str] = {(4, 19): "3.5.0", (4, 14): "3.4.0", (4, 7): "3.2.0", (4, 6): "3.1.0"}


def ignition_version(release: Release | None) -> str:
    """Return the Ignition spec to write for a release. For an unknown one, return a spec that 4.7 and later read."""
    if release is None:
        return "3.2.0"
    for since, spec in IGNITION_SINCE.items():
        if release >= since:
            return spec
    return "2.2.0"
