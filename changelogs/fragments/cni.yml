breaking_changes:
  - >-
    Cilium on OpenShift - udp/4789 is opened and verified beside udp/8472, since many configurations use it. If someone
    else's firewall allows only one of them, set ``cni_options.tunnel_port`` to that one.
  - >-
    ``extra_flows`` - a destination that is the IP address of a node, or a VIP, is refused where we manage the firewall,
    because it opened nothing. Write the role that the error names, or remove the flow.
  - >-
    ``extra_flows`` - a flow to the IP address of the load balancer or of our DNS server now opens that service to its
    sources, and so does a flow with ``protocol: any`` to ``load_balancer`` or ``dns_server``. Both were ignored. Remove
    such a flow if you do not want that.
bugfixes:
  - Cilium - a blocked tcp/4240 is only a warning, and the ``tunnelPort`` of a CiliumConfig in ``manifests`` must be planned.
  - "Calico - ``tunnel: vxlan`` no longer closes BGP between nodes, which the operator turns on whatever the tunnel. ``bgp: false`` does."
  - Antrea - no manifest for ``ip_forward`` is required if the AntreaInstall in ``manifests`` names release 1.15 or later.
  - Antrea - the pod MTU that its operator sets on OpenShift, 1450 by default, is checked against the machine network's.
