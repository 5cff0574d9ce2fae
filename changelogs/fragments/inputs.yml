breaking_changes:
  - >-
    A node CSV whose rows or columns cannot be read for sure is an error that names the line. That covers stray quotes,
    ditto marks, spreadsheet errors, a ``#`` at the start of a first column that is not a node key, and a column such as
    ``NIC1 MAC`` or ``IP (eth0)`` with no plain ``mac`` or ``ip`` column. To upgrade, run ``plan`` and correct the lines
    that it names. A BMC's column, such as ``MAC (iDRAC)``, is no longer read as the node's, and ``Primary IP`` now is.
  - >-
    A ``group_vars``, ``host_vars`` or inventory file that Ansible cannot read is an error, and so is an installer's
    variable that cannot be evaluated, is not valid, or sets a CNI or a NodePort range that the description lacks. They gave a warning, and the defaults were planned. To upgrade,
    correct the file, pass the variable with ``-e``, or set the key that the error names.
  - >-
    A list of two numbers in ``extra_flows[].ports`` is refused, because ``[80, 8080]`` opened every port between them.
    To upgrade, write ``"80,8080"`` for the two ports or ``"80-8080"`` for the range.
  - >-
    An ``http://`` URL off loopback is refused in every provider, before any credential is sent. That includes OpenStack's
    ``auth_url`` and catalogue, the Assisted Installer, and PowerDNS, whose own server has no TLS. To upgrade, use an
    ``https://`` URL, or set ``validate_certs: false`` in that section or module call.
  - >-
    NSX, OPNsense, pfSense, PowerDNS and the Assisted Installer now need the ``requests`` library on the machine that runs
    their modules. To upgrade, run ``pip install -r requirements.txt``.
  - >-
    Without ``ca_path``, the OpenStack and Proxmox sessions trust the system's CAs, as the other providers do, in place of
    the bundle of ``certifi``. They no longer follow a redirect to another server. To upgrade, set ``ca_path`` or
    ``REQUESTS_CA_BUNDLE`` if the system lacks the CA, and use the URL that the redirect names.
  - >-
    On OpenStack with ``infra_id``, TCP ports 22623 and 10250 are open to the nodes' groups, and no longer to the whole
    machine network. To upgrade a running cluster, list any other machine that needs them in ``extra_flows``, then run
    ``provision`` once with ``day0_force=true``. A dual-stack cluster needs up to 10 more rules of its quota.
  - >-
    The MachineConfig for sysctls always writes ``/etc/sysctl.d/zz-day0.conf``, which wins over CoreOS's own files, and no
    longer ``90-day0.conf``. To upgrade a running cluster, apply the new ``99-day0-*-sysctls.yaml`` manifests, which reboots
    each node once.
  - >-
    With several vSphere failure domains, ``cluster.platform`` in ``plan.json`` no longer repeats the first one's
    ``address``, ``port``, ``datacenter``, ``folder`` and ``network``. To upgrade, read them from
    ``cluster.platform.failure_domains``.
  - >-
    A BIND that the collection starts answers only the machine networks, ``networks.admin`` and ``networks.clients``, for its
    own zones too. To upgrade a running cluster, list its other users, such as a resolver that forwards to it, in
    ``networks.clients``, then run ``provision`` once with ``day0_force=true``.
security_fixes:
  - >-
    One provider's ``validate_certs: false`` could apply to another that ran at the same time, so an API key could be sent
    to a server whose certificate was not checked. Each provider now has an HTTP session of its own.
