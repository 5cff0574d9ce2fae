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
  - >-
    OPNsense - a run refuses to add a cluster's first reservations to a Kea subnet that has ``Match client-id`` on, as on a
    host. Turn it off, or set ``day0_force`` once to have it turned off until the teardown. Releases before 25.1 lack that
    setting, and always need ``day0_force`` once. A cluster that already has reservations there only gets the warning.
minor_changes:
  - Assisted Installer - a Red Hat service account can be given as ``client_id`` and ``client_secret``.
bugfixes:
  - The network probe no longer crashes on a probe host that is an unprivileged container.
  - Cilium - a blocked tcp/4240 is only a warning, and the ``tunnelPort`` of a CiliumConfig in ``manifests`` must be planned.
  - "Calico - ``tunnel: vxlan`` no longer closes BGP between nodes, which the operator turns on whatever the tunnel. ``bgp: false`` does."
  - Antrea - no manifest for ``ip_forward`` is required if the AntreaInstall in ``manifests`` names release 1.15 or later.
  - Antrea - the pod MTU that its operator sets on OpenShift, 1450 by default, is checked against the machine network's.
