---
breaking_changes:
  - >-
    ``nftables`` and ``firewalld`` apply the plan to NodePorts, hostPorts and containers' published ports by default, and
    the warning ``security_groups.forwarded`` is gone. Before you upgrade, add ``nodeport-clients`` to ``features``, or list
    the ports that you need in ``extra_flows``, or set ``security_groups.filter_forwarded: false``. The modules' option
    ``filter_forwarded`` has the same new default.
  - >-
    A node with ``nftables`` or ``firewalld`` routes to and from the machine network only for the nodes and the pods, and
    the plan applies there to all of its addresses, those of LoadBalancer Services included, and to NodePorts on its other
    interfaces. Check that ``networks.pod`` is
    the cluster's real range. List other routed traffic in ``extra_flows``, with a range or ``pods`` as its
    ``destinations``, or set ``security_groups.filter_routed: false``.
  - >-
    The node firewalls filter etcd, the kubelet and ports 22623-22624 on every interface. If something uses them through
    another NIC, add its range to ``extra_flows``.
  - >-
    With ``firewalld``, SSH on the machine network's interface is open only to ``networks.admin``. A firewalld that we
    started no longer lets outside sources use what its default zone opens there. Add those sources to ``networks.admin``
    or ``extra_flows``. The provider now always needs the package ``nftables``, and installs it.
  - >-
    On a running cluster, the first ``provision`` after the upgrade refuses to close NodePorts, routed traffic or SSH, and
    names the key that keeps each open. Set those keys, or run once with ``day0_force=true`` to close the paths. That run
    reloads firewalld once.
  - >-
    A node firewall refuses a run whose SSH session ``networks.admin`` does not allow, and removes the rule that an earlier
    run added for another controller. Add each controller to ``networks.admin``. With ``day0_force``, the controller gets a
    rule of its own until a run comes from elsewhere.
  - >-
    The MachineConfig of ``nftables`` also filters the other NICs, NodePorts and routed traffic, so applying it reboots the
    nodes once. Nothing on a running cluster refuses it, so first set ``features``, ``extra_flows``, ``filter_forwarded``
    or ``filter_routed`` for the traffic that must stay open.
  - >-
    ``verify`` fails if a node's firewall was made from another plan, or if a firewall that we manage opens etcd, the
    kubelet or port 22623 to the world. Run ``provision`` after the upgrade, and narrow or remove the rule that it names.
security_fixes:
  - With ``firewalld``, SSH was open to every source outside the machine network, whatever ``networks.admin`` said.
  - An address that a run had once come from kept SSH on the nodes.
  - A neighbour could route through a node into its other networks, and reach the node's other addresses unfiltered.
  - etcd and the kubelet were open on a node's other NICs.
bugfixes:
  - Adding or removing a node or a flow changes firewalld as it runs. The reload dropped a running cluster's packets.
  - A wide ``networks.clients``, such as ``0.0.0.0/0``, no longer takes a storage NIC's traffic away from its firewalld zone.
  - A node firewall names the open connections that it may hang, before it writes.
minor_changes:
  - With ``filter_forwarded`` set to false on a node where kube-proxy uses IPVS, the run says that NodePorts need ``nodeport-clients``.
