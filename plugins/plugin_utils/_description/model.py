"""The cluster as everything else sees it: typed, immutable, with defaults filled in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .._catalog.cnis import CNIS, Cni, overhead, usual_tunnels
from .._catalog.distributions import DISTRIBUTIONS, IRONIC_ON, Distribution, Release
from .._provider_specs.registry import HANDS_OFF, PLATFORMS, spec_of
from .._provider_specs.spec import Platform, ProviderSpec
from .tree import Place
from .values import Address, Network, Server, Span

CLUSTER_ROLES = ("bootstrap", "control_plane", "arbiter", "etcd", "infra", "worker")
ETCD_ROLES = ("bootstrap", "control_plane", "arbiter", "etcd")
COMPUTE_ROLES = ("infra", "worker")
ROLES = (*CLUSTER_ROLES, "other")


@dataclass(frozen=True)
class Node:
    name: str
    role: str
    fqdn: str
    host: str
    vm: str
    ips: tuple[Address, ...] = ()
    mac: str | None = None
    other_macs: tuple[str, ...] = ()
    nic: str | None = None
    port: str | None = None
    static: bool = False
    vm_id: str | None = None  # the platform's own, once it has been read
    etcd: bool = False  # whether it is a member
    failure_domain: str | None = None
    bond_macs: tuple[str, ...] = ()
    vlan_parent: str | None = None
    tags_vlan: bool = False  # as an imported file has it

    @property
    def roles(self) -> tuple[str, ...]:
        """Those whose flows it gets."""
        return (self.role, "etcd") if self.etcd and self.role in COMPUTE_ROLES else (self.role,)

    def is_among(self, ends: Sequence[str]) -> bool:
        """Whether a flow's sources or destinations name it, by a role."""
        return any(role in ends for role in self.roles)


@dataclass(frozen=True)
class MachineNetwork:
    cidr: Network
    gateway: Address | None = None
    network: str | None = None
    vlan: int | None = None
    node_vlan: int | None = None


@dataclass(frozen=True)
class PodNetwork:
    cidr: Network
    host_prefix: int | None


@dataclass(frozen=True)
class Networks:
    machine: tuple[MachineNetwork, ...]
    pod: tuple[PodNetwork, ...]
    service: tuple[Network, ...]
    gateways: tuple[Address, ...]
    nameservers: tuple[Address, ...]
    search: tuple[str, ...]
    ntp: tuple[str, ...]
    mtu: int | None
    admin: tuple[Network, ...] | None
    clients: tuple[Network, ...]
    service_pools: tuple[Span, ...]

    @property
    def machine_ranges(self) -> tuple[Network, ...]:
        return tuple(entry.cidr for entry in self.machine)

    @property
    def pod_ranges(self) -> tuple[Network, ...]:
        return tuple(entry.cidr for entry in self.pod)

    @property
    def service_pool_ranges(self) -> tuple[Network, ...]:
        return tuple(cidr for pool in self.service_pools for cidr in pool.ranges)

    def holding(self, address: Address) -> MachineNetwork | None:
        return next((entry for entry in self.machine if address in entry.cidr), None)

    def of(self, node: Node) -> list[MachineNetwork]:
        return [entry for address in node.ips if (entry := self.holding(address))]


@dataclass(frozen=True)
class Endpoints:
    api: tuple[Address, ...]
    api_int: tuple[Address, ...]
    ingress: tuple[Address, ...]
    api_public: Address | str | None  # the text is `auto`
    ingress_public: Address | str | None
    managed_by: str  # load_balancer, cluster, or node: the first master's own address
    ingress_managed_by: str
    api_port: int

    @property
    def addresses(self) -> tuple[Address, ...]:
        return tuple(dict.fromkeys(self.api + self.api_int + self.ingress))

    def held_by(self, holder: str) -> tuple[Address, ...]:
        api = self.api + self.api_int if self.managed_by == holder else ()
        return tuple(dict.fromkeys(api + (self.ingress if self.ingress_managed_by == holder else ())))


@dataclass(frozen=True)
class FailureDomain:
    name: str
    address: str | None
    port: int | None
    datacenter: str | None
    folder: str | None
    networks: tuple[str, ...]


@dataclass(frozen=True)
class PlatformChoice:
    provider: str  # its type
    options: Mapping[str, Any]
    failure_domains: tuple[FailureDomain, ...] = ()


@dataclass(frozen=True)
class Section:
    name: str
    provider: str
    options: Mapping[str, Any]
    hosts: tuple[str, ...]  # what the inventory has for `host`
    addresses: tuple[Address, ...]  # of those hosts, where known
    as_files: bool  # the work is written down for an installer, and not done by the provider's own module
    is_stated: bool  # the description names the provider, which is otherwise a default

    @property
    def descriptor(self) -> ProviderSpec:
        return spec_of(self.name, self.provider)

    @property
    def runs_on_nodes(self) -> bool:
        return self.descriptor.runs_on_nodes and not self.as_files

    @property
    def delivery_is_inferred(self) -> bool:
        """Whether the inventory decides between the module and the files."""
        return bool(self.descriptor.module and self.descriptor.files) and "delivery" not in self.options

    @property
    def is_ours(self) -> bool:
        return self.provider not in HANDS_OFF


@dataclass(frozen=True)
class ExtraFlow:
    place: Place
    protocol: str
    sources: tuple[str, ...]
    destinations: tuple[str, ...]
    ports: tuple[tuple[int, int], ...] = ()  # each a first and a last
    reason: str = "added in extra_flows"


@dataclass(frozen=True)
class ExtraRecord:
    place: Place
    name: str
    type: str
    value: str


@dataclass(frozen=True)
class Proxy:
    servers: tuple[Server, ...]
    no_proxy: tuple[str, ...]


@dataclass(frozen=True)
class Installer:
    """What only an imported file says."""

    platform: str | None
    machine: tuple[Network, ...]
    replicas: Mapping[str, int]
    provisioning_network: Network | None
    closed_pool: tuple[Address, ...]
    image_server: Server | None
    trust_bundle: str | None
    bmcs: tuple[str, ...]


@dataclass(frozen=True)
class Cluster:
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
    empty_groups: tuple[str, ...]  # of those in the inventory that the nodes come from, except bootstrap's
    rendezvous_ip: Address | None
    infra_id: str | None
    awaits_infra_id: bool  # from a file that is not there
    proxy: Proxy | None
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
    installer: Installer
    defaulted: frozenset[str]  # keys that no input set
    chosen_sections: frozenset[str]  # whose provider was not left to its default
    vms_were_read: bool = False

    @property
    def domain(self) -> str:
        return f"{self.name}.{self.base_domain}"

    @property
    def facts(self) -> Distribution:
        return DISTRIBUTIONS[self.distribution]

    @property
    def platform_facts(self) -> Platform:
        return PLATFORMS[self.platform.provider]

    @property
    def platform_apis(self) -> list[Server]:
        """A host is empty where the description does not give it."""
        options, usual = self.platform.options, self.platform_facts.api_port
        domains = self.platform.failure_domains if "failure_domains" in self.platform_facts.takes else ()
        ends = [(domain.address, domain.port) for domain in domains] or [(options.get("address"), options.get("port"))]
        return list(dict.fromkeys(Server(host or "", port or usual) for host, port in ends)) if usual else []

    @property
    def balancer_addresses(self) -> tuple[Address, ...]:
        return self.sections["load_balancer"].addresses

    @property
    def cni_facts(self) -> Cni | None:
        return CNIS.get(self.cni)

    @property
    def is_openshift(self) -> bool:
        return self.distribution == "openshift"

    @property
    def release(self) -> Release | None:
        """The OpenShift 4 release, if that is what this is and it is known."""
        return self.version if self.is_openshift else None

    @property
    def has_third_party_cni(self) -> bool:
        return self.is_openshift and not (self.cni_facts and self.cni_facts.ships_with_openshift)

    @cached_property
    def members(self) -> tuple[Node, ...]:
        """The nodes that belong to the cluster."""
        return tuple(node for node in self.nodes if node.role != "other")

    def count(self, role: str) -> int:
        """How many nodes have this role: as listed, else as the installer expects."""
        if self.members:
            return sum(node.role == role for node in self.members)
        return self.installer.replicas.get(role, {"control_plane": 3, "worker": 3}.get(role, 0))

    @cached_property
    def is_single_node(self) -> bool:
        return self.count("control_plane") == 1 and not any(map(self.count, ("arbiter", "etcd", *COMPUTE_ROLES)))

    @cached_property
    def roles(self) -> tuple[str, ...]:
        """The roles that this cluster has, or will have when no nodes are listed."""
        if self.members:
            present = {role for node in self.members for role in node.roles}
        else:
            boots = self.is_openshift and self.phase == "install" and self.install_method in ("upi", "ipi")
            present = {"control_plane"} | {role for role in ("arbiter",) if self.count(role)}
            if not self.is_single_node:
                present |= {"worker", "bootstrap"} if boots else {"worker"}
        if self.infra_id:
            present.add("worker")  # a MachineSet can make them
        return tuple(role for role in CLUSTER_ROLES if role in present)

    @cached_property
    def node_roles(self) -> tuple[str, ...]:
        """Those that run a kubelet."""
        is_apart = self.count("etcd") and not self.facts.etcd_machines_are_nodes
        return tuple(role for role in self.roles if role != "etcd" or not is_apart)

    @property
    def etcd_roles(self) -> tuple[str, ...]:
        is_external = self.members and not any(node.etcd for node in self.members if node.role == "control_plane")
        voting = ("etcd",) if is_external and "etcd" in self.roles else ETCD_ROLES
        return tuple(role for role in self.roles if role in voting)

    @property
    def etcd_size(self) -> int:
        listed = sum(node.etcd for node in self.members if node.role != "bootstrap")
        return listed if self.members else self.count("control_plane") + self.count("arbiter")

    @property
    def router_roles(self) -> tuple[str, ...]:
        """Every role that the scheduler may put a router on, or that may come to hold the ingress address."""
        compute = tuple(role for role in self.roles if role in COMPUTE_ROLES)
        masters_too = self.schedulable_masters or self.announces_ingress or not self._has_compute
        return ("control_plane", *compute) if masters_too else compute

    @property
    def _has_compute(self) -> bool:
        if self.members:
            return any(node.role in COMPUTE_ROLES for node in self.members)
        return not self.is_single_node

    @property
    def announces_ingress(self) -> bool:
        """As MetalLB and kube-vip do, from any node. OpenShift's own VIP stays with its routers."""
        is_openshifts_own = self.is_openshift and self.endpoints.managed_by == "cluster"
        return self.endpoints.ingress_managed_by == "cluster" and bool(self.endpoints.ingress) and not is_openshifts_own

    @property
    def has_ingress(self) -> bool:
        return self.distribution.startswith("openshift") or bool(self.endpoints.ingress)

    @property
    def has_balancer(self) -> bool:
        ends = self.endpoints
        return ends.managed_by == "load_balancer" or (self.has_ingress and ends.ingress_managed_by == "load_balancer")

    @property
    def uses_names(self) -> bool:
        """Whether DNS must have the plan's records: the distribution needs them, or the user asked for them."""
        return self.facts.needs_names or "dns" in self.chosen_sections

    @property
    def requests_pointers(self) -> bool:
        """Whether we write the forward records, and someone else the PTRs."""
        return self.sections["dns"].is_ours and not self.sections["dns"].options.get("reverse", True)

    @property
    def ttl(self) -> int:
        return int(self.sections["dns"].options.get("ttl", 300))

    @property
    def boot_file(self) -> str | None:
        """The one for every firmware."""
        stated = self.sections["dhcp"].options.get("boot_file")
        return str(stated) if isinstance(stated, str) else None

    @property
    def boot_files(self) -> dict[str, str]:
        """By firmware."""
        stated = self.sections["dhcp"].options.get("boot_file")
        return {name: str(file) for name, file in stated.items()} if isinstance(stated, dict) else {}

    def needs_from_others(self, section: str) -> bool:
        """Machines that are installed over SSH have their addresses, and need a name only for a balancer or a VIP."""
        is_needless = {
            "dns": not self.uses_names and self.endpoints.managed_by == "node",
            "dhcp": self.facts.is_installed_over_ssh and not any(node.mac for node in self.nodes),
        }.get(section, False)
        return self.sections[section].provider == "external" and (section in self.chosen_sections or not is_needless)

    @property
    def families(self) -> tuple[int, ...]:
        ranges = self.networks.machine_ranges or self.networks.service
        return tuple(dict.fromkeys(cidr.version for cidr in ranges))

    @property
    def vips(self) -> tuple[Address, ...]:
        return self.endpoints.held_by("cluster")

    @property
    def tunnels(self) -> tuple[str, ...]:
        if stated := self.cni_options.get("tunnel"):
            return (stated,)
        return usual_tunnels(self.cni_facts, self.distribution, 6 in self.families) if self.cni_facts else ()

    @property
    def routes_pods(self) -> bool:
        """Whether pods' addresses are seen on the machine network."""
        by_default = bool(self.cni_facts and self.cni_facts.routes_within_a_subnet)
        return "none" in self.tunnels or bool(self.cni_options.get("cross_subnet", by_default))

    @property
    def has_vms(self) -> bool:
        """Whether the nodes are VMs that the user makes, on a platform that can tell their MACs."""
        return self.platform_facts.nics is not None and self.install_method != "ipi"

    @property
    def awaiting_addresses(self) -> list[Node]:
        """The members that lack an address which their VM may yet tell."""
        if self.vms_were_read or not self.has_vms or not self.platform_facts.tells_addresses(self.networks):
            return []
        return [node for node in self.members if len(node.ips) < len(self.families)]

    @property
    def is_inspected_by_ironic(self) -> bool:
        return self.install_method == "ipi" and self.installer.platform in IRONIC_ON

    @property
    def pod_mtu(self) -> int | None:
        """The largest that fits; None for a CNI that the catalogue lacks."""
        return min(self.pod_mtus, default=None)

    @property
    def pod_mtus(self) -> list[int]:
        """What each of the tunnels leaves."""
        facts, mtu, ipv6 = self.cni_facts, self.networks.mtu or 1500, self.families[:1] == (6,)
        return [mtu - overhead(facts, tunnel, self.features, ipv6) for tunnel in self.tunnels] if facts else []

    @cached_property
    def traits(self) -> frozenset[str]:
        """The words that the catalogue's conditions are written in."""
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
            "dhcp": self.sections["dhcp"].descriptor.gives_leases,
            "direct-pulls": not self.proxy and not self.mirrors,
            "metallb": "metallb-bgp" in self.features,
        }
        named = (self.distribution, *self.tunnels, self.install_method, self.phase, self.platform.provider)
        return frozenset(
            {"any", *self.features, *(f"ipv{family}" for family in self.families)}
            | {word for word in (*named, self.cni_facts and self.cni) if isinstance(word, str)}
            | {trait for trait, holds in conditions.items() if holds}
        )

    def may_run(self, since: Release | None, until: Release | None) -> bool:
        """Whether the release lies in this span. An unknown release lies in every span."""
        return self.release is None or (since or self.release) <= self.release <= (until or self.release)
