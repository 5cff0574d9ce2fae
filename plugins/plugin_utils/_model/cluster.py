"""The cluster as all later steps see it: typed, immutable, and with every default filled in.

`Cluster` is the root of the model, and the other files of this folder define its parts. The model holds no code that
reads input or reports a finding. Its properties work out what follows from the fields, so that the planner, the
checks and the providers all draw the same conclusions.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .._catalog.cnis import CNIS, Cni, overhead, usual_tunnels
from .._catalog.distributions import DISTRIBUTIONS, IRONIC_ON, Distribution, Release
from .addresses import Address, Server
from .extras import ExtraFlow, ExtraRecord
from .installer import InstallerSettings
from .networks import ClusterProxy, Endpoints, Networks
from .node import CLUSTER_ROLES, COMPUTE_ROLES, ETCD_ROLES, Node
from .sections import PlatformChoice, Section

DEFAULT_REPLICAS = {"control_plane": 3, "worker": 3}
DEFAULT_MTU = 1500
DEFAULT_TTL = 300


@dataclass(frozen=True)
class Cluster:
    """One cluster. Most fields are keys of the description, which docs/description.md explains."""

    name: str
    base_domain: str
    distribution: str
    version: Release | None
    cni: str
    cni_options: Mapping[str, Any]
    features: frozenset[str]
    install_method: str
    phase: str
    schedulable_masters: bool
    networks: Networks
    endpoints: Endpoints
    nodes: tuple[Node, ...]
    retired: tuple[Node, ...]  # the bootstrap node, once the phase has dropped it
    empty_groups: tuple[str, ...]  # inventory groups in `nodes.groups` that have no host, except bootstrap's
    rendezvous_ip: Address | None
    infra_id: str | None
    awaits_infra_id: bool  # `infra_id` names a file that does not exist yet
    proxy: ClusterProxy | None
    mirrors: tuple[Server, ...]
    platform: PlatformChoice
    sections: Mapping[str, Section]
    ssh_ports: tuple[int, ...]  # beside 22
    probe_host: str | None
    installer_host: str | None
    assisted: Mapping[str, Any]
    manifests: Path | None
    extra_flows: tuple[ExtraFlow, ...]
    extra_records: tuple[ExtraRecord, ...]
    installer: InstallerSettings
    defaulted: frozenset[str]  # keys that no input set
    chosen_sections: frozenset[str]  # sections whose provider was not left to its default
    vms_were_read: bool = False

    @property
    def domain(self) -> str:
        return f"{self.name}.{self.base_domain}"

    # The distribution

    @property
    def facts(self) -> Distribution:
        """Return what the catalogue knows about the distribution."""
        return DISTRIBUTIONS[self.distribution]

    @property
    def is_openshift(self) -> bool:
        """Return True for OpenShift 4 and OKD, and False for OpenShift 3."""
        return self.distribution == "openshift"

    @property
    def release(self) -> Release | None:
        """Return the OpenShift 4 release, or None if it is unknown or this is another distribution."""
        return self.version if self.is_openshift else None

    def may_run(self, since: Release | None, until: Release | None) -> bool:
        """Return True if the release lies between two releases, both included, or is unknown."""
        if self.release is None:
            return True
        return (since or self.release) <= self.release <= (until or self.release)

    @property
    def is_inspected_by_ironic(self) -> bool:
        return self.install_method == "ipi" and self.installer.platform in IRONIC_ON

    # The platform

    @property
    def platform_apis(self) -> list[Server]:
        """Return the servers of the platform's API. A host is empty where the description does not give it."""
        default_port = self.platform.capabilities.api_port
        if not default_port:
            return []
        if self.platform.failure_domains and self.platform.capabilities.has_failure_domains:
            servers = [(domain.address, domain.port) for domain in self.platform.failure_domains]
        else:
            servers = [(self.platform.options.get("address"), self.platform.options.get("port"))]
        return list(dict.fromkeys(Server(host or "", port or default_port) for host, port in servers))

    @property
    def has_vms(self) -> bool:
        """Return True if the nodes are VMs that the user makes, on a platform that can tell their MACs."""
        return self.platform.capabilities.reads_vms and self.install_method != "ipi"

    @property
    def awaiting_addresses(self) -> list[Node]:
        """Return the members that lack an IP address which a run may still read from their VM."""
        if self.vms_were_read or not self.has_vms or not self.platform.capabilities.tells_addresses:
            return []
        return [node for node in self.members if len(node.ips) < len(self.families)]

    # Nodes and roles

    @cached_property
    def members(self) -> tuple[Node, ...]:
        """Return the nodes that belong to the cluster, which leaves out the role `other`."""
        return tuple(node for node in self.nodes if node.role != "other")

    def count(self, role: str) -> int:
        """Return how many nodes have a role. If no nodes are listed, return how many the installer expects."""
        if self.members:
            return sum(node.role == role for node in self.members)
        return self.installer.replicas.get(role, DEFAULT_REPLICAS.get(role, 0))

    @cached_property
    def is_single_node(self) -> bool:
        has_others = any(self.count(role) for role in ("arbiter", "etcd", *COMPUTE_ROLES))
        return self.count("control_plane") == 1 and not has_others

    @cached_property
    def roles(self) -> tuple[str, ...]:
        """Return the roles that the listed nodes have, or those that the cluster will have if none are listed."""
        present = {role for node in self.members for role in node.roles} or self._expected_roles()
        if self.infra_id:
            present.add("worker")  # a MachineSet can make workers at any time
        return tuple(role for role in CLUSTER_ROLES if role in present)

    def _expected_roles(self) -> set[str]:
        expected = {"control_plane"}
        if self.count("arbiter"):
            expected.add("arbiter")
        if not self.is_single_node:
            expected.add("worker")
            if self.is_openshift and self.phase == "install" and self.install_method in ("upi", "ipi"):
                expected.add("bootstrap")
        return expected

    @cached_property
    def node_roles(self) -> tuple[str, ...]:
        """Return the roles that run a kubelet."""
        if self.count("etcd") and not self.facts.etcd_machines_are_nodes:
            return tuple(role for role in self.roles if role != "etcd")
        return self.roles

    @property
    def etcd_roles(self) -> tuple[str, ...]:
        """Return the roles that run an etcd member."""
        masters_run_etcd = any(node.etcd for node in self.members if node.role == "control_plane")
        if "etcd" in self.roles and not masters_run_etcd:
            return ("etcd",)
        return tuple(role for role in self.roles if role in ETCD_ROLES)

    @property
    def etcd_size(self) -> int:
        """Return the number of etcd members, without the bootstrap node."""
        if self.members:
            return sum(node.etcd for node in self.members if node.role != "bootstrap")
        return self.count("control_plane") + self.count("arbiter")

    @property
    def router_roles(self) -> tuple[str, ...]:
        """Return every role that may run an ingress router, or may come to hold the ingress address."""
        compute = tuple(role for role in self.roles if role in COMPUTE_ROLES)
        if self.schedulable_masters or self.announces_ingress or not self._has_compute:
            return ("control_plane", *compute)
        return compute

    @property
    def _has_compute(self) -> bool:
        if self.members:
            return any(node.role in COMPUTE_ROLES for node in self.members)
        return not self.is_single_node

    # The API and ingress

    @property
    def vips(self) -> tuple[Address, ...]:
        """Return the endpoints' IP addresses that move between the nodes."""
        return self.endpoints.held_by("cluster")

    @property
    def has_ingress(self) -> bool:
        return self.distribution.startswith("openshift") or bool(self.endpoints.ingress)

    @property
    def announces_ingress(self) -> bool:
        """Return True if any node may announce the ingress address, as with MetalLB and kube-vip."""
        if self.is_openshift and self.endpoints.managed_by == "cluster":
            return False  # OpenShift's own VIP stays with its routers
        return self.endpoints.ingress_managed_by == "cluster" and bool(self.endpoints.ingress)

    @property
    def has_load_balancer(self) -> bool:
        """Return True if a load balancer holds the address of the API or of ingress."""
        if self.endpoints.managed_by == "load_balancer":
            return True
        return self.has_ingress and self.endpoints.ingress_managed_by == "load_balancer"

    @property
    def load_balancer_addresses(self) -> tuple[Address, ...]:
        """Return the IP addresses of the load balancer's own hosts, where known."""
        return self.sections["load_balancer"].addresses

    # DNS and DHCP

    @property
    def uses_dns_records(self) -> bool:
        """Return True if DNS must have the plan's records: the distribution needs them, or the user asked for them."""
        return self.facts.needs_names or "dns" in self.chosen_sections

    @property
    def requests_ptr_records(self) -> bool:
        """Return True if this collection writes the forward records, and someone else the PTR records."""
        return self.sections["dns"].is_ours and not self.sections["dns"].options.get("reverse", True)

    @property
    def ttl(self) -> int:
        return int(self.sections["dns"].options.get("ttl", DEFAULT_TTL))

    @property
    def boot_file(self) -> str | None:
        """Return the boot file, if the description gives one for every firmware."""
        stated = self.sections["dhcp"].options.get("boot_file")
        return str(stated) if isinstance(stated, str) else None

    @property
    def boot_files(self) -> dict[str, str]:
        """Return the boot files by firmware, if the description gives them that way."""
        stated = self.sections["dhcp"].options.get("boot_file")
        if not isinstance(stated, dict):
            return {}
        return {firmware: str(file) for firmware, file in stated.items()}

    def needs_from_others(self, section: str) -> bool:
        """Return True if the cluster needs a section's work, and another team does it."""
        if self.sections[section].provider != "external":
            return False
        if section in self.chosen_sections:
            return True
        # Machines that are installed over SSH have their IP addresses, and need DNS only for a load balancer or a VIP.
        if section == "dns":
            return self.uses_dns_records or self.endpoints.managed_by != "node"
        if section == "dhcp":
            return not self.facts.is_installed_over_ssh or any(node.mac for node in self.nodes)
        return True

    # The pod network

    @property
    def families(self) -> tuple[int, ...]:
        """Return the IP versions that the cluster uses, the primary one first."""
        ranges = self.networks.machine_ranges or self.networks.service
        return tuple(dict.fromkeys(cidr.version for cidr in ranges))

    @property
    def cni_facts(self) -> Cni | None:
        """Return what the catalogue knows about the CNI, or None if it is not listed there."""
        return CNIS.get(self.cni)

    @property
    def has_third_party_cni(self) -> bool:
        """Return True if this is OpenShift, with a CNI that does not ship with it."""
        return self.is_openshift and not (self.cni_facts and self.cni_facts.ships_with_openshift)

    @property
    def tunnels(self) -> tuple[str, ...]:
        """Return the stated encapsulation, or else every one that the CNI may use by default."""
        if self.cni_options.get("tunnel"):
            return (self.cni_options["tunnel"],)
        if not self.cni_facts:
            return ()
        return usual_tunnels(self.cni_facts, self.distribution, 6 in self.families)

    @property
    def routes_pods(self) -> bool:
        """Return True if packets with the pods' own IP addresses cross the machine network."""
        by_default = bool(self.cni_facts and self.cni_facts.routes_within_a_subnet)
        return "none" in self.tunnels or bool(self.cni_options.get("cross_subnet", by_default))

    @property
    def pod_mtu(self) -> int | None:
        """Return the largest pod MTU that fits every tunnel, or None for a CNI that the catalogue lacks."""
        return min(self.pod_mtus, default=None)

    @property
    def pod_mtus(self) -> list[int]:
        """Return the pod MTU that each of the tunnels leaves."""
        cni = self.cni_facts
        if not cni:
            return []
        mtu = self.networks.mtu or DEFAULT_MTU
        is_ipv6_first = self.families[:1] == (6,)
        return [mtu - overhead(cni, tunnel, self.features, is_ipv6_first) for tunnel in self.tunnels]

    # Conditions in the catalogue

    @cached_property
    def traits(self) -> frozenset[str]:
        """Return the words that are true of this cluster. The catalogue's conditions are written in these words."""
        conditions = {
            "balancer": self.endpoints.managed_by == "load_balancer",
            "vips": self.endpoints.managed_by == "cluster",
            "ingress": self.has_ingress,
            "ingress-balancer": self.has_ingress and self.endpoints.ingress_managed_by == "load_balancer",
            "service-addresses": self.announces_ingress or bool(self.networks.service_pools),
            "routed": self.routes_pods,
            "one-etcd": self.etcd_size == 1 and "etcd" not in self.roles,
            "external-etcd": "etcd" in self.roles,
            "ironic": self.is_inspected_by_ironic,
            "dhcp": self.sections["dhcp"].capabilities.gives_leases,
            "direct-pulls": not self.proxy and not self.mirrors,
            "bgp-off": self.cni_options.get("bgp") is False,
            "metallb": "metallb-bgp" in self.features,
        }
        traits = {"any", self.distribution, self.install_method, self.phase, self.platform.provider}
        traits.update(self.features, self.tunnels)
        traits.update(f"ipv{family}" for family in self.families)
        traits.update(trait for trait, is_true in conditions.items() if is_true)
        if self.cni_facts:
            traits.add(self.cni)
        return frozenset(traits)
