"""The traffic that each distribution, CNI and feature needs.

A table applies to a cluster that has its trait: the name of a distribution, a CNI or a feature, or one of the
conditions in `Cluster.traits`. A row's `when` lists more traits that must hold; `!` negates one.
Senders and receivers are words that _plan/parties.py turns into roles, ranges and named parties.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from .distributions import Release


@dataclass(frozen=True)
class CatalogFlow:
    """One row of a table. Firewalls store its reason with their rules, so a new wording would rewrite them."""

    service: str  # `tcp/2379-2380`, or a protocol alone
    senders: str
    receivers: str
    reason: str
    when: str = ""
    until: Release | None = None  # the last OpenShift release that needs it
    is_optional: bool = False  # it is opened, and the install works without it
    in_use: tuple[CatalogFlow, ...] = ()  # all of it is opened, and only these parts are needed


@dataclass(frozen=True)
class FlowTable:
    """The flows of every cluster that has one trait."""

    trait: str
    source: str  # the documentation or the code that the rows come from
    flows: tuple[CatalogFlow, ...]


flow = CatalogFlow  # keeps the rows below on one line each


def table(trait: str, source: str, *flows: CatalogFlow) -> FlowTable:
    return FlowTable(trait, source, flows)


def mesh(service: str, reason: str, when: str = "", until: Release | None = None) -> CatalogFlow:
    """Return a flow from every node to every node."""
    return flow(service, "nodes", "nodes", reason, when, until)


def tcp_and_udp(ports: str, senders: str, receivers: str, reason: str, when: str = "") -> tuple[CatalogFlow, ...]:
    """Return the same flow for TCP and for UDP."""
    return tuple(flow(f"{protocol}/{ports}", senders, receivers, reason, when) for protocol in ("tcp", "udp"))


def optional(*flows: CatalogFlow) -> tuple[CatalogFlow, ...]:
    """Return these flows as ones that are opened, but that the install can do without."""
    return tuple(replace(row, is_optional=True) for row in flows)


KUBELET = flow("tcp/10250", "control_plane", "nodes", "the API server calls each kubelet")
OVERLAY = "the pod overlay"
ENCRYPTED = "WireGuard between nodes"
API = flow("tcp/6443", "machines balancer clients", "api_servers", "the Kubernetes API")
ETCD = flow("tcp/2379-2380", "etcd", "etcd", "etcd clients and peers")
NODE_PORTS = tcp_and_udp("30000-32767", "nodes", "nodes", "NodePort services")
BUNDLED_INGRESS = optional(
    *(flow(f"tcp/{port}", "nodes clients", "nodes", "the bundled ingress", "!ingress") for port in (80, 443))
)
METRICS = (  # as the OpenShift installer's own security groups have them
    mesh("tcp/10250", "kubelet metrics"),
    flow("tcp/10257", "nodes", "control_plane", "controller manager metrics"),
    flow("tcp/10259", "nodes", "control_plane", "scheduler metrics"),
)
MEMBER_LIST = tcp_and_udp("7946", "nodes", "nodes", "MetalLB's member list")

TABLES = (
    table(
        "any",
        "Kubernetes documentation, Ports and Protocols",
        KUBELET,
        flow("tcp/10250", "api_vip", "nodes", "a master may call a kubelet from the API address", "vips"),
        flow("tcp/10250", "pods", "nodes", "pods reach the kubelet without NAT", "routed"),
        flow("icmp", "machines", "machines", "reachability and path MTU discovery"),
        flow("tcp/22", "admin", "machines", "SSH for administrators", "!talos !openshift"),
        *optional(flow("tcp/22", "admin", "machines", "SSH for administrators", "openshift")),
        flow("tcp/80", "machines ingress_balancer clients", "routers", "ingress, HTTP", "ingress"),
        flow("tcp/443", "machines ingress_balancer clients", "routers", "ingress, HTTPS", "ingress"),
        flow("tcp/2379", "control_plane", "etcd", "the API servers use etcd", "external-etcd"),
        *optional(
            flow("tcp/9100", "nodes", "machines", "the node exporter", "!openshift !openshift3"),
            flow("tcp/10256", "nodes balancer ingress_balancer", "nodes", "kube-proxy's health", "!openshift"),
        ),
    ),
    table(
        "openshift",
        "OpenShift documentation, Networking requirements for user-provisioned infrastructure",
        API,
        ETCD,
        flow("tcp/22623", "nodes balancer", "api_servers", "nodes fetch Ignition from the machine config server"),
        flow("tcp/10250-10259", "nodes", "nodes", "kubelet, controller manager and scheduler metrics", in_use=METRICS),
        *tcp_and_udp("9000-9999", "nodes", "nodes", "host-level services, such as the node exporter"),
        *NODE_PORTS,
        flow("tcp/1936", "nodes ingress_balancer", "routers", "router metrics and readiness"),
    ),
    table(
        "agent",
        "OpenShift documentation, Agent-based Installer port requirements",
        flow("tcp/8090", "nodes admin", "control_plane", "hosts register with the rendezvous host", "install"),
    ),
    table(
        "ironic",
        "openshift/cluster-baremetal-operator, and openshift-kni/commatrix",
        flow("tcp/5050-5051", "nodes admin", "api_servers", "Ironic's inspector, in older releases"),
        flow("tcp/6385", "nodes admin", "api_servers", "Ironic's API"),
        flow("tcp/6388", "nodes admin", "api_servers", "Ironic's API, behind its proxy"),
        flow("tcp/6180-6181", "nodes bmc", "api_servers", "boot images"),
        flow("tcp/6183", "nodes bmc", "api_servers", "boot images, over TLS"),
        flow("tcp/443", "api_servers", "bmc", "Ironic drives a BMC by Redfish"),
        flow("udp/623", "api_servers", "bmc", "Ironic drives a BMC by IPMI"),
    ),
    table(
        "openshift3",
        "openshift-ansible 3.11, firewall rules of its roles",
        flow("tcp/8443", "machines balancer clients", "api_servers", "the API and console"),
        flow("tcp/8444", "nodes", "control_plane", "controller metrics"),
        *tcp_and_udp("8053", "nodes", "control_plane", "cluster DNS on the masters"),
        ETCD,
        flow("tcp/10250", "nodes pods", "nodes", "logs, exec and metrics"),
        flow("tcp/1936", "nodes ingress_balancer", "routers", "router statistics"),
        mesh("tcp/9000-10000", "cluster monitoring"),
    ),
    table(
        "kubeadm",
        "Kubernetes documentation, Ports and Protocols; metrics-server, Requirements",
        API,
        ETCD,
        *NODE_PORTS,
        *optional(mesh("tcp/10250", "metrics-server reads each kubelet")),
    ),
    table(
        "k3s",
        "k3s documentation, Requirements",
        API,
        flow("tcp/2379-2380", "etcd", "etcd", "embedded etcd", "!one-etcd"),
        flow("tcp/6443", "nodes", "etcd", "nodes register with any server", "external-etcd"),
        mesh("tcp/10250", "the bundled metrics-server reads each kubelet"),
        *optional(*NODE_PORTS),
        *BUNDLED_INGRESS,
    ),
    table(
        "rke2",
        "RKE2 documentation, Requirements",
        API,
        flow("tcp/9345", "nodes balancer", "api_servers", "nodes register with the supervisor"),
        flow("tcp/9345", "nodes", "etcd", "nodes register with any server", "external-etcd"),
        flow("tcp/2379-2381", "etcd", "etcd", "etcd clients, peers and metrics"),
        mesh("tcp/10250", "the bundled metrics-server reads each kubelet"),
        NODE_PORTS[0],
        *optional(NODE_PORTS[1]),
        *BUNDLED_INGRESS,
    ),
    table(
        "talos",
        "Talos documentation, Network Connectivity and Ingress Firewall",
        API,
        ETCD,
        flow("tcp/50000", "admin control_plane", "nodes", "the Talos API"),
        flow("tcp/50001", "nodes", "control_plane", "nodes get their certificates from trustd"),
        mesh("tcp/10250", "kubelet metrics"),
        mesh("udp/51820", "the KubeSpan mesh", "kubespan"),
        *optional(*NODE_PORTS),
    ),
    table(
        "ovn-kubernetes",
        "openshift/cluster-network-operator and openshift/installer",
        mesh("udp/6081", OVERLAY),
        flow("tcp/9641-9642", "nodes", "control_plane", "OVN's central databases", "openshift", (4, 13)),
        flow("tcp/9643-9644", "control_plane", "control_plane", "OVN database replication", "openshift", (4, 13)),
        flow("tcp/6641-6644", "nodes", "control_plane", "OVN's central databases", "!openshift"),
        mesh("tcp/9107", "egress IP health checks", "egress-ip"),
        mesh("udp/4789", "the hybrid overlay", "hybrid-overlay"),
    ),
    table(
        "openshift-sdn",
        "openshift/cluster-network-operator",
        mesh("udp/4789", OVERLAY),
        *optional(mesh("tcp/10256", "proxy health")),  # the installer's own groups leave it closed
    ),
    table(
        "kuryr",
        "openshift/cluster-network-operator, Kuryr bootstrap",
        flow("tcp/6443", "services", "api_servers", "Octavia forwards to the API", "openshift"),
        flow("tcp/8443", "services", "api_servers", "Octavia forwards to the API", "openshift3"),
        flow("tcp/2379", "services pods", "etcd", "etcd clients in pods", "openshift"),
        *tcp_and_udp("53", "pods", "nodes", "pods use the node's resolver"),
    ),
    table(
        "antrea",
        "Antrea documentation, Network Requirements",
        mesh("udp/6081", OVERLAY, "geneve"),
        mesh("udp/4789", OVERLAY, "vxlan"),
        mesh("tcp/7471", OVERLAY, "stt"),
        mesh("gre", OVERLAY, "gre"),
        mesh("ah", "IPsec authentication", "ipsec"),
        mesh("udp/51820", ENCRYPTED, "wireguard"),
        mesh("tcp/10349-10351", "Antrea's controller, agents and member list"),
        mesh("udp/10351", "Antrea's member list"),
    ),
    table(
        "calico",
        "Calico documentation, System requirements; RKE2 documentation, Requirements",
        mesh("tcp/179", "BGP between nodes", "!vxlan"),
        mesh("tcp/179", "BGP between nodes", "vxlan ipip"),
        # The operator turns BGP on whatever the tunnel, and a node is then not ready without it. RKE2 turns it off.
        *optional(mesh("tcp/179", "BGP between nodes", "vxlan !ipip !rke2 !bgp-off")),
        mesh("ipip", OVERLAY, "ipip"),
        mesh("udp/4789", OVERLAY, "vxlan"),
        mesh("tcp/5473", "Typha, which the operator always deploys"),
        *optional(mesh("tcp/9098-9099", "health of Typha and Calico", "rke2")),
        mesh("udp/51820", ENCRYPTED, "wireguard"),
        mesh("udp/51821", ENCRYPTED + ", IPv6", "wireguard ipv6"),
    ),
    table(
        "cilium",
        "Cilium documentation, System Requirements; isovalent/olm-for-cilium",
        mesh("udp/8472", OVERLAY, "vxlan"),
        mesh("udp/4789", OVERLAY, "vxlan openshift"),  # many configurations move it to OpenShift's usual port
        mesh("udp/6081", OVERLAY, "geneve"),
        *optional(mesh("tcp/4240", "Cilium's health checks")),
        mesh("udp/51871", ENCRYPTED, "wireguard"),
        mesh("tcp/4244-4245", "the Hubble server and relay", "hubble"),
        mesh("tcp/4250", "mutual authentication", "mutual-auth"),
        *optional(mesh("tcp/9962-9964", "Cilium's metrics", "!openshift")),
    ),
    table(
        "flannel",
        "flannel, Documentation/backends.md; the Talos and RKE2 manifests",
        mesh("udp/8472", OVERLAY, "vxlan !talos !rke2"),
        mesh("udp/4789", OVERLAY, "vxlan talos"),
        mesh("udp/4789", OVERLAY, "vxlan rke2"),
        mesh("udp/8285", OVERLAY, "udp"),
        mesh("ipip", OVERLAY, "ipip"),
        mesh("udp/51820", ENCRYPTED, "wireguard"),
        mesh("udp/51821", ENCRYPTED + ", IPv6", "wireguard ipv6"),
    ),
    table(
        "canal",
        "RKE2 documentation, Requirements",
        mesh("udp/8472", OVERLAY),
        mesh("tcp/9099", "Canal's health checks"),
        mesh("udp/51820-51821", ENCRYPTED, "wireguard"),
    ),
    table(
        "kube-router",
        "kube-router, User Guide",
        mesh("tcp/179", "BGP between nodes"),
        mesh("ipip", OVERLAY, "ipip"),
    ),
    table(
        "routed",
        "follows from routing pod addresses without a tunnel",
        flow("any", "nodes pods", "pods", "pod traffic crosses the machine network as it is"),
    ),
    table(
        "ipsec",
        "OpenShift, Antrea, Cilium and flannel documentation",
        mesh("esp", "encrypted pod traffic"),
        mesh("udp/500", "IPsec key exchange", "!cilium"),
        mesh("udp/4500", "IPsec through NAT", "!cilium"),
    ),
    table(
        "bgp",
        "Calico, Antrea and Cilium documentation",
        mesh("tcp/179", "BGP between nodes", "!cilium"),
        flow("tcp/179", "nodes", "bgp_peer", "routes to and from the upstream router"),
        flow("tcp/179", "bgp_peer", "nodes", "routes to and from the upstream router"),
    ),
    table(
        "vips",
        "openshift/installer, OpenStack security groups",
        mesh("vrrp", "the nodes elect who holds the API and ingress addresses"),
        *tcp_and_udp("53", "nodes", "api_servers", "CoreDNS on the masters", "openshift"),
        mesh("udp/5353", "nodes find each other's names", "openshift", (4, 7)),
    ),
    table(
        "balancer",
        "OpenShift documentation, Load balancing requirements",
        flow("tcp/6443", "machines clients", "load_balancer", "the API's front end", "!openshift3"),
        flow("tcp/8443", "machines clients", "load_balancer", "the API's front end", "openshift3"),
        flow("tcp/22623", "nodes", "load_balancer", "Ignition's front end", "openshift"),
        flow("tcp/9345", "machines", "load_balancer", "the supervisor's front end", "rke2"),
    ),
    table(
        "ingress-balancer",
        "OpenShift documentation, Load balancing requirements",
        flow("tcp/80", "machines clients", "load_balancer", "ingress front end, HTTP"),
        flow("tcp/443", "machines clients", "load_balancer", "ingress front end, HTTPS"),
    ),
    table(
        "metallb",
        "MetalLB documentation, Requirements; kubespray, Port Requirements",
        *MEMBER_LIST,
        *optional(mesh("tcp/7472", "MetalLB's metrics")),
    ),
    table(
        "service-addresses",
        "MetalLB documentation, Requirements. kube-vip elects through the API, and needs no port",
        flow("tcp/80", "nodes clients", "service_pools", "LoadBalancer Services, HTTP"),
        flow("tcp/443", "nodes clients", "service_pools", "LoadBalancer Services, HTTPS"),
        *optional(*MEMBER_LIST),
    ),
    table(
        "metallb-bgp",
        "MetalLB documentation, BGP mode",
        flow("tcp/179", "nodes", "bgp_peer", "routes to and from the upstream router"),
    ),
    table(
        "nodeport-clients",
        "Kubernetes documentation, Ports and Protocols",
        *tcp_and_udp("30000-32767", "clients", "nodes", "clients use NodePort services"),
    ),
    table("metrics-server", "metrics-server, Requirements", mesh("tcp/10250", "metrics-server reads each kubelet")),
    table(
        "etcd-clients",
        "Cilium documentation, System Requirements; kubespray, the Calico role",
        flow("tcp/2379-2380", "nodes", "etcd", "the CNI keeps its state in etcd"),
    ),
    table(
        "etcd-events",
        "kubespray, the etcd role",
        flow("tcp/2382-2383", "etcd control_plane", "etcd", "a second etcd, for events"),
    ),
    table(
        "longhorn",
        "Longhorn documentation, Networking. Its servers are pods, so these matter where they use the host's network",
        *optional(
            mesh("tcp/9500-9503", "Longhorn's manager and webhooks"),
            mesh("tcp/8500-8504", "Longhorn's instance managers"),
            mesh("tcp/3260", "Longhorn's iSCSI targets"),
            mesh("tcp/2049", "Longhorn's shared volumes"),
        ),
    ),
    table(
        "nfs",
        "firewalld, its services nfs, rpc-bind and mountd",
        *optional(
            mesh("tcp/2049", "an NFS server on a node"),
            *tcp_and_udp("111", "nodes", "nodes", "NFS version 3, rpcbind"),
            *tcp_and_udp("20048", "nodes", "nodes", "NFS version 3, mountd"),
        ),
        flow("tcp/2049", "nodes", "nfs_server", "NFS volumes"),
    ),
    table(
        "embedded-registry",
        "k3s documentation, Embedded Registry Mirror",
        mesh("tcp/5001", "nodes find each other's images"),
        mesh("tcp/6443", "nodes fetch each other's images", "!rke2"),
        mesh("tcp/9345", "nodes fetch each other's images", "rke2"),
    ),
    table(
        "glusterfs",
        "openshift-ansible 3.11, GlusterFS role",
        *(
            mesh(f"tcp/{ports}", "GlusterFS")
            for ports in ("111", "2222", "3260", "24007-24008", "24010", "49152-49251")
        ),
    ),
    table(
        "any",
        "OpenShift documentation, Configuring your firewall",
        *tcp_and_udp("53", "machines", "dns_server", "name resolution"),
        flow("udp/123", "machines", "ntp_server", "time"),
        flow("udp/67", "machines", "dhcp_server", "DHCP requests", "dhcp ipv4"),
        flow("udp/547", "machines", "dhcp_server", "DHCPv6 requests", "dhcp ipv6"),
        flow("tcp/443", "machines", "registry", "image downloads", "direct-pulls"),
        flow("tcp/443", "installer", "esxi_hosts", "the installer uploads the CoreOS template", "vsphere ipi"),
    ),
)

FEATURES = (
    "bgp",
    "egress-ip",
    "embedded-registry",
    "etcd-clients",
    "etcd-events",
    "glusterfs",
    "hosted-control-planes",
    "hubble",
    "hybrid-overlay",
    "ipsec",
    "kubespan",
    "longhorn",
    "metallb",
    "metallb-bgp",
    "metrics-server",
    "mutual-auth",
    "nfs",
    "nodeport-clients",
    "preloaded-images",
    "wireguard",
)
