breaking_changes:
  - >-
    HAProxy allows only the sources in the plan. The API and ingress are for the nodes, ``networks.admin`` and
    ``networks.clients``. Port 22623 is for the nodes alone, and for ``dhcp.pool`` or the machine network where nodes can
    appear that are not listed. Before you upgrade, list everyone who uses the API or ingress in ``networks.clients``
    (``0.0.0.0/0`` keeps them public). On a running cluster, the first ``provision`` refuses and names each port with the
    key that keeps it open; set ``day0_force=true`` once to close them.
  - >-
    The listeners of Octavia's amphora allow the same sources, in place of the whole machine network. To keep other
    machines on that network, add it to ``networks.clients``, or set ``day0_force=true`` once on a running cluster.
  - >-
    ``verify`` cannot test a listener from a probe host that the plan does not allow on it, and says so. To test port
    22623 without ``rehearse``, set ``probe.host`` to the load balancer's host.
  - >-
    Where we make dnsmasq listen, it answers only the machine networks, ``networks.admin`` and ``networks.clients``. The
    run installs ``nftables`` there for this. Add other users, such as a DNS server that forwards the cluster's domain, to
    ``networks.clients``, or allow udp/53 and tcp/53 to ``dns_server`` in ``extra_flows``. On a running cluster, set
    ``day0_force=true`` once. Where clusters share a dnsmasq, provision each of them; it stays open until the last.
  - >-
    A run refuses to join a Kea subnet that matches clients by client identifier. Add ``"match-client-id": false`` to that
    subnet, or set ``day0_force=true`` to have the run add it. A subnet that was joined before stays as it is.
  - >-
    A run refuses to add a DHCP range to a dnsmasq that has ``dhcp-authoritative``, since it would then send NAKs to
    another server's clients. Remove that option, declare the range yourself, or set ``day0_force=true``.
  - >-
    Every DNS provider refuses a new cluster whose domain lies below another cluster's ``*.apps``. Choose another
    ``base_domain``, or set ``day0_force=true``.
security_fixes:
  - HAProxy let anyone reach the API and ingress, and any machine on the subnet fetch Ignition, past the node firewalls.
  - A dnsmasq that the collection started was an open resolver.
bugfixes:
  - A dnsmasq that the collection started keeps its ``listen-address`` and forwarders when someone adds a drop-in.
  - A dnsmasq reservation no longer takes the DNS name of another DHCP client, or of another cluster's node.
minor_changes:
  - Each listener in ``plan.json`` has ``sources``, and so does the module ``haproxy_listeners``.
  - The HAProxy configuration and the table in ``requests/`` allow the same sources as our own load balancer.
