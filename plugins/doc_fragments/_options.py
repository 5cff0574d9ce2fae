# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Documents the options in module_utils/arguments.py."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cluster:
    description: The cluster's full name, C(<name>.<base_domain>). It marks what the module owns.
    type: str
    required: true
  state:
    description: V(present) makes this cluster's objects match the options exactly. V(absent) removes them all.
    type: str
    choices: [present, absent]
    default: present
  force:
    description: Also change or delete what a server or a foreign rule still depends on.
    type: bool
    default: false
  roles:
    description: The role of each master and bootstrap node, by full name. Stored, to notice a dropped master.
    type: dict
    default: {}
attributes:
  check_mode:
    description: Reads and compares, and writes nothing.
    support: full
  diff_mode:
    description: Shows each object or file that differs.
    support: full
"""

    TLS = r"""
options:
  validate_certs:
    description: Check the server's certificate.
    type: bool
    default: true
  ca_path:
    description: A CA bundle to check it against.
    type: path
"""

    OPENSTACK = r"""
options:
  cloud:
    description: An entry of C(clouds.yaml). Without it, the C(OS_*) variables are used.
    type: str
  auth:
    description: The C(auth) mapping of C(clouds.yaml), given directly.
    type: dict
  validate_certs:
    description: Check the cloud's certificates. The default is that of C(clouds.yaml), else V(true).
    type: bool
  ca_path:
    description: A CA bundle to check them against.
    type: path
requirements:
  - openstacksdk
"""

    RULES = r"""
options:
  rules:
    description: The traffic to let in. Everything may go out.
    type: list
    elements: dict
    default: []
    suboptions:
      protocol:
        description: A name such as V(tcp), V(icmp) or V(vrrp), a number, or V(any).
        type: str
        required: true
      ports:
        description: The first and last port.
        type: list
        elements: int
      sources:
        description: Roles and address ranges.
        type: list
        elements: str
        required: true
      destinations:
        description: Roles.
        type: list
        elements: str
        required: true
      reason:
        description: Stored beside the rule.
        type: str
        default: ""
"""

    NODE_FIREWALL = r"""
options:
  role:
    description: This node's role.
    type: str
  members:
    description: The nodes' addresses, by role.
    type: dict
    default: {}
  networks:
    description: The machine networks. Only that side of the node is filtered.
    type: list
    elements: str
    default: []
  pod_networks:
    description: The pod networks.
    type: list
    elements: str
    default: []
  admin_is_known:
    description: Confirms that the rules admit the administrators. Needed to filter a machine for the first time.
    type: bool
    default: false
"""

    RECORDS = r"""
options:
  records:
    description: The records. Those with one name and type form a set.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The full name.
        type: str
        required: true
      type:
        description: The type.
        type: str
        choices: [A, AAAA, CNAME, PTR, SRV, TXT]
        required: true
      value:
        description: The value. Without one, whatever is there is kept.
        type: str
      optional:
        description: Give way to someone else's record, with a warning.
        type: bool
        default: false
  ttl:
    description: Seconds.
    type: int
    default: 300
"""

    RESOLVER = r"""
options:
  networks:
    description: The machine networks. The server listens on the host's addresses there.
    type: list
    elements: str
    default: []
  clients:
    description: More ranges that may use it as a resolver.
    type: list
    elements: str
    default: []
  addresses:
    description: Listen on these instead, if the host has any of them.
    type: list
    elements: str
    default: []
  forwarders:
    description: Resolvers for other names. The default is the host's own.
    type: list
    elements: str
    default: []
"""

    DHCP = r"""
options:
  subnets:
    description: The machine networks.
    type: list
    elements: dict
    default: []
    suboptions:
      cidr:
        description: The range.
        type: str
        required: true
      gateway:
        description: Its router.
        type: str
  reservations:
    description: The machines to answer.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The host name.
        type: str
        required: true
      mac:
        description: The MAC. Without one, the last known one is kept.
        type: str
      addresses:
        description: One address for each family.
        type: list
        elements: str
        required: true
  interface:
    description: The default is the host's interface on the subnets.
    type: str
  nameservers:
    description: Resolvers to hand out.
    type: list
    elements: str
    default: []
  search:
    description: The search list to hand out.
    type: list
    elements: str
    default: []
  ntp:
    description: Addresses of time servers to hand out.
    type: list
    elements: str
    default: []
  mtu:
    description: The MTU to hand out.
    type: int
  pool:
    description: The first and last address for unknown machines. Without it they get no answer.
    type: list
    elements: str
    default: []
  next_server:
    description: The PXE boot server.
    type: str
  boot_file:
    description: The PXE boot file.
    type: str
"""

    MANIFESTS = r"""
options:
  manifests:
    description: YAML text by file name.
    type: dict
    default: {}
  purpose:
    description: One word that tells this set of manifests from other sets of the same cluster.
    type: str
    default: sysctls
"""

    VMS = r"""
options:
  nodes:
    description: The nodes.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The node's name.
        type: str
        required: true
      role:
        description: Its role.
        type: str
      vm:
        description: The VM's name or id. The default is the node's name.
        type: str
      nic:
        description: Which NIC, where there are several and no MAC says.
        type: str
      mac:
        description: The MAC that it should have, in lower case.
        type: str
      addresses:
        description: Its addresses.
        type: list
        elements: str
        default: []
"""

    PROXMOX = r"""
options:
  address:
    description: The API's host. The default is E(PROXMOX_HOST).
    type: str
  port:
    description: The API's port. The default is E(PROXMOX_PORT), else 8006.
    type: int
  user:
    description: The user, with its realm. The default is E(PROXMOX_USER).
    type: str
  password:
    description: Its password. The default is E(PROXMOX_PASSWORD).
    type: str
  token_id:
    description: An API token's name. The default is E(PROXMOX_TOKEN_ID).
    type: str
  token_secret:
    description: Its secret. The default is E(PROXMOX_TOKEN_SECRET).
    type: str
requirements:
  - proxmoxer
  - requests
"""

    NSX = r"""
options:
  url:
    description: NSX Manager's base URL.
    type: str
    required: true
  username:
    description: The user.
    type: str
    required: true
  password:
    description: Its password.
    type: str
    required: true
"""

    PFSENSE = r"""
options:
  url:
    description: The router's base URL.
    type: str
    required: true
  api_key:
    description: A key of its REST API package.
    type: str
    required: true
"""

    OPNSENSE = r"""
options:
  url:
    description: The router's base URL.
    type: str
    required: true
  api_key:
    description: An API key.
    type: str
    required: true
  api_secret:
    description: Its secret.
    type: str
    required: true
"""
