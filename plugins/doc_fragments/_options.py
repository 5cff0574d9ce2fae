# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from the files named options.py in module_utils.

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cluster:
    description: >-
      The cluster's full name, C(<name>.<base_domain>), such as V(okd.example.com). A module
      marks what it makes with this name and later changes only what carries that ownership
      marker, so use the same name in every run.
    type: str
    required: true
  state:
    description:
      - >-
        V(present) makes this cluster's objects match the options. See O(purge) for objects
        that the options no longer list. V(absent) removes everything that the module made
        for this cluster.
      - >-
        A module whose name ends in C(_info) writes nothing in either state, and has no use
        for O(force), O(purge) or O(roles).
    type: str
    choices:
      - present
      - absent
    default: present
  purge:
    description:
      - >-
        Whether to delete the objects that an earlier call made for this cluster, and that
        the options no longer list.
      - >-
        Without it, a call with O(state=present) that would delete any fails, lists them and
        changes nothing.
    type: bool
    default: false
    version_added: 0.3.0
  force:
    description:
      - >-
        Whether to go ahead with a change that is refused because something else depends on
        the object, such as deleting a port that a server is attached to, or a group that
        someone else's rule names.
      - >-
        With a DNS server, it lets a record hide names that resolve upstream. With a node's
        firewall, it removes the rules that keep earlier controllers' SSH open.
    type: bool
    default: false
  roles:
    description:
      - >-
        The role of each control plane, etcd and bootstrap node by its full name, such as
        C({master0.okd.example.com: control_plane}). Most modules store it with their ownership
        markers, so that the collection's playbooks can refuse to drop a master from a running
        cluster.
      - You can leave it out when you call a module yourself.
    type: dict
    default: {}
attributes:
  check_mode:
    description: >-
      The module reads and compares as in a real run, reports what it would change, and writes
      nothing.
    support: full
  diff_mode:
    description: The module shows each object or file that differs, before and after.
    support: full
"""

    TLS_OPTIONS = r"""
options:
  validate_certs:
    description: >-
      Whether to check the server's TLS certificate. For a private CA, set O(ca_path) and
      leave this on. While it is on, a plain HTTP URL is refused, except on loopback.
    type: bool
    default: true
  ca_path:
    description: >-
      The path of a PEM file with the CA certificates to trust, such as V(/etc/pki/site-ca.pem).
      The file must be on the machine that runs the module.
    type: path
"""

    RULES_ARGUMENTS = r"""
options:
  rules:
    description: The traffic to let in to the nodes. Outgoing traffic is not restricted.
    type: list
    elements: dict
    default: []
    suboptions:
      protocol:
        description: >-
          The IP protocol, as a name such as V(tcp), V(udp), V(icmp) or V(vrrp), or as a number.
          V(any) matches every protocol, and V(icmp) stands for ICMPv6 too.
        type: str
        required: true
      ports:
        description: >-
          The destination port, such as V([22]), or the first and last port of a range, such
          as V([30000, 32767]). Without it, the rule allows the whole protocol.
        type: list
        elements: int
      sources:
        description: >-
          Who may send this traffic. Each entry is a role, such as V(control_plane), or an
          address range, such as V(192.0.2.0/24).
        type: list
        elements: str
        required: true
      destinations:
        description: The roles of the nodes that accept this traffic, such as V([control_plane,
          worker]).
        type: list
        elements: str
        required: true
      reason:
        description: >-
          Why the rule exists, such as V(kubelet API). It is shown beside the rule where the
          firewall has comments.
        type: str
        default: ''
"""

    MEMBERS_ARGUMENTS = r"""
options:
  members:
    description: >-
      The nodes' addresses by role, such as C({control_plane: [192.0.2.10], worker: [192.0.2.20]}).
      A role among a rule's sources stands for these addresses.
    type: dict
    default: {}
"""

    OPTIONAL_CREDENTIALS_OPTIONS = r"""
options:
  optional:
    description: >-
      Whether missing credentials are acceptable. If V(true), the module then does nothing,
      and returns a finding with the status C(skipped).
    type: bool
    default: false
"""

    MANIFESTS_ARGUMENTS = r"""
options:
  manifests:
    description: >-
      The manifests to deliver. Each key is a file name, such as C(99-day0-example.yaml),
      and each value is that file's YAML as text.
    type: dict
    default: {}
  installed:
    description:
      - >-
        Whether the cluster is installed already. The installer then takes no more manifests,
        so the module writes none, and lists those that differ in C(facts.undelivered_manifests).
      - >-
        Otherwise, a manifest that differs from the one that the installer has built from
        is an error.
    type: bool
    default: false
    version_added: 0.3.0
"""

    MANIFESTS_OPTIONS = r"""
options:
  purpose:
    description: >-
      One word that names this set of manifests, such as V(firewall). A run changes and removes
      only the manifests that have the same purpose, so that several tasks can each keep a
      set for one cluster.
    type: str
    default: sysctls
"""

    RESERVATIONS_ARGUMENTS = r"""
options:
  reservations:
    description: The machines that always get the same address.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The machine's host name, such as V(master0).
        type: str
        required: true
      mac:
        description: >-
          The MAC address of the machine's NIC, such as V(52:54:00:00:00:10). If you leave
          it out, an existing reservation keeps its MAC, and no new one is made.
        type: str
      addresses:
        description: >-
          The addresses to reserve, at most one for IPv4 and one for IPv6, such as V([192.0.2.10]).
        type: list
        elements: str
        required: true
"""

    DHCP_ARGUMENTS = r"""
options:
  subnets:
    description: The networks on which the machines ask for their addresses.
    type: list
    elements: dict
    default: []
    suboptions:
      cidr:
        description: The subnet's address range, such as V(192.0.2.0/24).
        type: str
        required: true
      gateway:
        description: The address of the subnet's default router, such as V(192.0.2.1).
        type: str
  interface:
    description: >-
      The name of the server's interface to serve on, such as V(eth1). The default is its
      interface in O(subnets), so set this when requests arrive through a DHCP relay.
    type: str
  nameservers:
    description: >-
      The addresses of the DNS resolvers that the machines are told to use, such as V([192.0.2.2]).
    type: list
    elements: str
    default: []
  search:
    description: The DNS search domains that the machines are told to use, such as V([okd.example.com]).
    type: list
    elements: str
    default: []
  ntp:
    description: >-
      The addresses of the time servers that the machines are told to use. DHCP cannot carry
      host names here.
    type: list
    elements: str
    default: []
  mtu:
    description: The MTU that the machines are told to use, such as V(9000). Without it, none
      is sent.
    type: int
  pool:
    description: >-
      The first and last address of a range for machines that have no reservation, such as
      V([192.0.2.200, 192.0.2.250]). Without it, the module gives such machines no address.
    type: list
    elements: str
    default: []
  next_server:
    description: >-
      The address of the server that the machines load O(boot_file) from when they boot by
      PXE.
    type: str
  boot_file:
    description: The file that the machines load when they boot by PXE, such as V(pxelinux.0).
    type: str
"""

    DHCP_SERVER_ARGUMENTS = r"""
options:
  boot_files:
    description: >-
      A boot file for each kind of firmware, in place of O(boot_file). A machine of another
      kind is offered none.
    type: dict
    version_added: 0.2.0
    suboptions:
      bios:
        description: The file for PXE on a PC's BIOS, such as V(undionly.kpxe).
        type: str
      uefi:
        description: The file for PXE on x86-64 UEFI, such as V(ipxe.efi).
        type: str
      uefi_arm64:
        description: The file for PXE on 64-bit Arm.
        type: str
      uefi_http:
        description: The URL for HTTP boot on x86-64 UEFI.
        type: str
      ipxe:
        description: >-
          The file or URL for iPXE on any firmware. Without it, iPXE is offered its firmware's
          file.
        type: str
"""

    RECORDS_ARGUMENTS = r"""
options:
  records:
    description: >-
      All the DNS records of this cluster. To give a name several values, list it once for
      each value.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: >-
          The record's full name, such as V(api.okd.example.com) or V(*.apps.okd.example.com).
          A PTR record takes the reverse name, such as V(10.2.0.192.in-addr.arpa).
        type: str
        required: true
      type:
        description: >-
          The type of the DNS record, such as V(A) for an IPv4 address or V(PTR) for a reverse
          lookup.
        type: str
        choices:
          - A
          - AAAA
          - CNAME
          - PTR
          - SRV
          - TXT
        required: true
      value:
        description: >-
          The record's data as in a zone file, without quotes, such as V(192.0.2.2) for an
          A record or V(0 10 2380 etcd-0.okd.example.com) for an SRV record. Leave it out
          while the value is not known, and the record that is there is kept.
        type: str
      optional:
        description: >-
          Whether this record gives way when someone else's record has the same name and another
          value. If V(true), the existing record stays and the module warns. If V(false),
          the module fails before it writes.
        type: bool
        default: false
  ttl:
    description: How many seconds a resolver may cache the records.
    type: int
    default: 300
"""

    ZONE_RECORDS_ARGUMENTS = r"""
options:
  resolvers:
    description:
      - The addresses of the resolvers that the nodes use, such as V([192.0.2.53]).
      - >-
        Where a PTR record's name is an alias, as in an RFC 2317 delegation, the record is
        written at its target. If the server does not hold that name, these resolvers are
        asked for the alias, and then this machine's own.
    type: list
    elements: str
    default: []
    version_added: 0.2.0
"""

    RESOLVER_ARGUMENTS = r"""
options:
  networks:
    description: >-
      The machine networks, which are the ranges that the nodes' own addresses are in, such
      as V([192.0.2.0/24]). The server listens on the host's addresses in these ranges, and
      resolves other names for machines there.
    type: list
    elements: str
    default: []
  clients:
    description: >-
      More address ranges that may use the server as their resolver, such as V([198.51.100.0/24]).
      A /0 is ignored. A server that was already answering on the address keeps its own policy.
    type: list
    elements: str
    default: []
  addresses:
    description: >-
      The resolver addresses that the nodes will use, such as V([192.0.2.2]). If the host
      has any of them, the server listens on those instead of on its addresses in O(networks).
    type: list
    elements: str
    default: []
  forwarders:
    description:
      - >-
        The addresses of the resolvers to ask for all other names. The default is the host's
        own resolvers.
      - A server that already has its own settings for this keeps them, and the module warns.
    type: list
    elements: str
    default: []
"""

    ROUTER_DNS_OPTIONS = r"""
options:
  addresses:
    description: >-
      Where the router's resolver answers, beside the host in O(url). The module asks there
      before and after a change, and undoes a change after which other people's names no longer
      resolve.
    type: list
    elements: str
    default: []
    version_added: 0.2.0
"""

    NODE_FIREWALL_ARGUMENTS = r"""
options:
  role:
    description: >-
      The role of the node that the module runs on, such as V(worker). The node gets only
      the rules that have this role among their destinations.
    type: str
  etcd:
    description: Whether the node gets the rules for the role V(etcd) too, beside those for
      O(role).
    type: bool
    default: false
    version_added: 0.2.0
  networks:
    description: >-
      The machine networks, which are the ranges that the nodes' own addresses are in, such
      as V([192.0.2.0/24]). The node must have an address in one of them, and that side of
      the node is filtered. On its other interfaces, only the ports of etcd, the kubelet and
      Ignition are.
    type: list
    elements: str
    default: []
  pod_networks:
    description: >-
      The ranges that pods get their addresses from, such as V([10.128.0.0/14]). With firewalld
      they get a zone that accepts everything. The node routes for them, and lets its own
      pods reach its kubelet.
    type: list
    elements: str
    default: []
  admin_is_known:
    description: >-
      Set this to V(true) to confirm that O(rules) allows connections from the people who
      administer the node. Without it, the module refuses to filter a node for the first time,
      because that could lock them out.
    type: bool
    default: false
  filter_forwarded:
    description: >-
      Whether O(rules) also applies to ports that the node forwards, such as NodePorts, hostPorts
      and a container's published ports. Otherwise they are open to anyone who can reach the
      node.
    type: bool
    default: true
    version_added: 0.2.0
  filter_routed:
    description: >-
      Whether the node routes to and from the machine network only for O(members), O(pod_networks),
      and the O(rules) that have an address range among their destinations. Otherwise anyone
      can use the node as a router, and reach the addresses of its other interfaces through
      the machine network.
    type: bool
    default: true
    version_added: 0.3.0
"""

    NSX_SESSION_OPTIONS = r"""
options:
  url:
    description: The base URL of NSX Manager, such as V(https://nsx.example.com).
    type: str
    required: true
  username:
    description: The user to log in to NSX Manager as.
    type: str
    required: true
  password:
    description: The password of the user that O(username) names.
    type: str
    required: true
"""

    OPEN_STACK_CLOUD_OPTIONS = r"""
options:
  cloud:
    description: >-
      The name of the entry in C(clouds.yaml) to log in with, such as V(production). Without
      it, the C(OS_*) environment variables are used.
    type: str
  region:
    description: >-
      The region to work in, such as V(RegionOne). The default is C(region_name) of the entry
      in C(clouds.yaml), then E(OS_REGION_NAME). A cloud with several regions needs one of
      these.
    type: str
    version_added: 0.3.0
  auth:
    description: >-
      The credentials, in the form of the C(auth) mapping of C(clouds.yaml), with keys such
      as C(auth_url), C(username), C(password) and C(project_name), or else C(application_credential_id)
      and C(application_credential_secret). It may also hold C(auth_type) and C(region_name).
      Use it to keep them in Ansible Vault.
    type: dict
  validate_certs:
    description: >-
      Whether to check the TLS certificates of the cloud's APIs. The default is the setting
      in C(clouds.yaml), or else V(true). While it is on, a plain HTTP URL is refused, except
      on loopback.
    type: bool
  ca_path:
    description: >-
      The path of a PEM file with the CA certificates to trust for the cloud's APIs, such
      as V(/etc/pki/site-ca.pem).
    type: path
"""

    INFRA_ID_ARGUMENTS = r"""
options:
  infra_id:
    description: >-
      The C(infraID) of the OpenShift installer's C(metadata.json), such as V(ocp-x7k2p).
      What the module makes gets the tag C(openshiftClusterID), so C(openshift-install destroy
      cluster) deletes it, and new objects get the installer's names.
    type: str
    version_added: 0.2.0
  keep_infra_id:
    description: Whether the id that an earlier run set stays active when O(infra_id) is left
      out.
    type: bool
    default: false
    version_added: 0.2.0
"""

    NEUTRON_SUBNETS_ARGUMENTS = r"""
options:
  subnets:
    description: The subnets that addresses come from. They are found by their ranges.
    type: list
    elements: dict
    default: []
    suboptions:
      cidr:
        description: The subnet's address range, such as V(192.0.2.0/24).
        type: str
        required: true
      gateway:
        description: The address of the subnet's default router, such as V(192.0.2.1).
        type: str
      network:
        description: The name or id of the Neutron network that this subnet is on. The default
          is O(network).
        type: str
  network:
    description: The name or id of the Neutron network. The default is the network that has
      O(subnets).
    type: str
  subnet:
    description: >-
      The name or id of the first of O(subnets). It is needed only where several subnets have
      that range.
    type: str
  create_network:
    description: >-
      Whether M(day0.network.openstack_ports) makes the network, its subnets and a router
      if they do not exist.
    type: bool
    default: false
"""

    FLOATING_ARGUMENTS = r"""
options:
  public:
    description: The floating addresses through which the cluster is reached from outside.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: >-
          What the address is for, such as V(api) or V(ingress). An allocated address is returned
          under this name.
        type: str
        required: true
      address:
        description: A floating address that the project already has, or V(auto) to allocate
          one.
        type: str
        default: auto
      target:
        description: Where the address leads, as a fixed address, or for a port also as that
          port's name.
        type: str
        required: true
  public_state:
    description: >-
      Whether the addresses of O(public) lead to their targets. The OpenShift installer refuses
      one that does. V(unchanged) leaves each as it is, and a new one detached.
    type: str
    choices:
      - attached
      - detached
      - unchanged
    default: attached
    version_added: 0.2.0
"""

    OPN_SENSE_SESSION_OPTIONS = r"""
options:
  url:
    description: The base URL of the router's web interface, such as V(https://router.example.com).
    type: str
    required: true
  api_key:
    description: The API key of an OPNsense user who may change the service.
    type: str
    required: true
  api_secret:
    description: The secret that OPNsense issued together with O(api_key).
    type: str
    required: true
"""

    PF_SENSE_SESSION_OPTIONS = r"""
options:
  url:
    description: The base URL of the router's web interface, such as V(https://router.example.com).
    type: str
    required: true
  api_key:
    description: >-
      A key of pfSense's REST API package, 2.1.0 or later, with C(KeyAuth) among its authentication
      methods.
    type: str
    required: true
"""

    PROXMOX_CONNECTION_OPTIONS = r"""
options:
  address:
    description: >-
      The host name or address of the Proxmox VE API, such as V(pve.example.com), or its URL
      as the browser shows it. A port in it comes before O(port). The default is E(PROXMOX_HOST).
    type: str
  port:
    description: The TCP port of the API. The default is E(PROXMOX_PORT), or else 8006.
    type: int
  user:
    description: >-
      The user to log in as, with its realm, such as V(day0@pve). The default is E(PROXMOX_USER).
    type: str
  password:
    description: >-
      The password of O(user), if you do not use an API token. The default is E(PROXMOX_PASSWORD).
    type: str
  token_id:
    description: >-
      The name of an API token of O(user), such as V(ansible). The default is E(PROXMOX_TOKEN_ID).
    type: str
  token_secret:
    description: >-
      The secret of the API token that O(token_id) names. The default is E(PROXMOX_TOKEN_SECRET).
    type: str
"""

    PROXMOX_NODES_ARGUMENTS = r"""
options:
  nodes:
    description: The cluster's nodes, each of which is a VM. The module does not create VMs.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The node's host name, such as V(master0).
        type: str
        required: true
      role:
        description: The node's role in the cluster, such as V(control_plane) or V(worker).
        type: str
      vm:
        description: The name or id of the node's VM. The default is the node's name.
        type: str
      nic:
        description: >-
          The NIC that is on the machine network, such as V(net1) on Proxmox or V(ethernet1)
          on vSphere. It is needed only if the VM has several, and neither the MAC nor the
          network picks one.
        type: str
      mac:
        description: >-
          The MAC address that this NIC has or should have, in lower case, such as V(52:54:00:00:00:10).
        type: str
      addresses:
        description: The node's IP addresses, without prefix lengths, such as V([192.0.2.10]).
        type: list
        elements: str
        default: []
"""

    PROXMOX_GUEST_ARGUMENTS = r"""
options:
  bridge:
    description: >-
      The bridge or vnet of the machine network, such as V(vmbr0). It picks the NIC of a VM
      that has several.
    type: str
"""

    PROXMOX_NODE_NETWORKS_ARGUMENTS = r"""
options:
  node_networks:
    description: The nodes whose NIC has a bridge or a VLAN tag of its own.
    type: list
    elements: dict
    default: []
    version_added: 0.2.0
    suboptions:
      name:
        description: The node's name, as O(nodes) has it.
        type: str
        required: true
      bridge:
        description: The bridge or vnet that its NIC should be on. The default is O(bridge).
        type: str
      vlan:
        description: The VLAN tag that its NIC should have. The default is O(vlan).
        type: int
"""
