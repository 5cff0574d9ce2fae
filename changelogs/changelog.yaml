---
ancestor: null
releases:
  0.1.0:
    release_date: "2026-12-25"
    changes:
      release_summary: The first release. Its stored formats are all at version 1.
  0.1.1:
    release_date: "2026-12-25"
    changes:
      bugfixes:
        - >-
          On ansible-core 2.21 and later, a host's work could run on the controller. If you provisioned with one of
          those, look for ``/var/lib/day0`` on the controller. A play's ``connection: local`` is refused for a host
          that is not the controller.
        - Our include stayed in a site's Kea or ISC configuration, without its file, when the site retired that server
          or the last cluster with IPv6 left it. The next run removes it. An ISC teardown no longer fails after the
          site's subnets are gone.
        - A run that compared a host while another worked there could crash, or preview the wrong changes.
        - dnsmasq releases a replaced machine's DHCPv6 lease after a killed run too.
        - Proxmox VMs that have no statistics yet are found.
        - "``ca_path`` works on Python 3.13 with a CA that lacks some extensions. A refused certificate comes with the
          reason."
        - "``load_balancer.routers`` reports masters that the installer made schedulable and the description did not."
  0.2.0:
    release_date: "2026-12-30"
    changes:
      release_summary: |-
        ``verify`` walks the install's path and gives a verdict, ``rehearse`` does so before any node exists, and ``init``
        writes a first description. What worked for others before a run works after it. Playbooks, descriptions and stored
        formats of 0.1.1 work unchanged. When you upgrade:

        - Preview the first run with ``--check``. It rewrites node firewalls, some of BIND's reverse zones, dnsmasq's records
          and boot files, the balancer's units, Proxmox's rules and NSX's policy. Plans outside OpenShift gain flows. A
          dnsmasq wildcard now also answers for its own domain.
        - A MachineConfig changes where it has ``nftables`` rules, or where one of its sysctls was losing to CoreOS's.
          Applying it to a running cluster reboots the nodes.
        - ``verify`` finds faults that it used to pass. If the installer does not run on the controller, set
          ``probe.installer``. If nodes pull from no registry, add ``preloaded-images`` to ``features``.
        - If a balancer stands before several k3s, RKE2 or kubespray masters and nothing gives its address, set
          ``endpoints.api``. To have ``verify`` demand names outside OpenShift, set ``dns`` to ``external``.
      minor_changes:
        - Work on hosts goes through Ansible's forks, and providers for an API read concurrently.
        - Descriptions, and the files that they import, may be encrypted with Ansible Vault.
        - Modules return ``not_written``, the changes that a failure left undone, and ``confirmed``, which says whether
          ``changes`` is certain. The reports have the same.
        - A name server or a router that loses an answer or a daemon through a change gets its old configuration back.
        - A run names the listeners or VMs that a firewall will close, before it writes.
        - "``security_groups.filter_forwarded`` holds NodePorts and hostPorts to the plan."
        - "``networks.ssh_port`` plans SSH on other ports. It defaults to the nodes' ``ansible_port``."
        - Every module option has a full description, and each role's README is enough to use that role alone.
        - The playbook and role ``rehearse``.
        - "``verdict`` and ``path`` in ``report.json``, ``verdict`` in ``outcome``, and ``day0_strict``."
        - Nodes without Python are probed with their shell.
        - Every node is looked up and visited, and ``extra_records`` are looked up.
        - An install-config alone is enough for every step that it determines.
        - The CNI, its mode, the ranges and the API's address are read from the installer's variables.
        - The role ``etcd``, ``nodes[].etcd`` and ``nodes.groups.etcd``.
        - "``endpoints.ingress_managed_by``, ``endpoints.api_port``, ``networks.service_pools`` and
          ``cni_options.cross_subnet``."
        - "``extra_flows[].ports`` takes lists. Two numbers stay a range, with a warning."
        - The features ``longhorn``, ``nfs``, ``etcd-clients`` and ``etcd-events``, and the CNI ``kube-router``.
        - Flows for metrics-server, the node exporter, kube-proxy's health, RKE2's Calico and Ironic. ``plan.json``
          marks those that an install can do without as ``optional``.
        - "``verify`` sees whether a UDP port that is in use, such as a running overlay's, can be reached."
        - "``dhcp.boot_file`` may be a URL with iPXE's settings."
        - A Kea that already declares the subnet is joined. ``dns.bind_view`` publishes in a view of BIND.
        - "``dns.reverse: false`` turns the PTRs into a request."
        - "``dhcp.boot_file`` takes a file for each firmware, and one for iPXE."
        - The services' ports are opened in ufw.
        - "``rfc2136`` signs with Kerberos for Active Directory. It, ``powerdns`` and ``designate`` follow RFC 2317
          delegations."
        - "``infra_id``, ``platform.attach_floating``, ``security_groups.remote_groups``, ``load_balancer: octavia``, and
          ``install-config.platform.yaml`` in the output."
        - "``platform.failure_domains`` and ``nodes[].failure_domain``. Each vCenter may have its own login, and all must be
          reachable."
        - Fixed addresses can be on a VLAN or a bond, by ``node_vlan``, ``vlan_parent``, ``bond_macs`` and ``bonding``.
        - The Assisted Installer may be the agent installer's, and a run warns if the CNI's own manifests are missing there.
        - "``dhcp: cloud_init`` on Proxmox, where a node without ``ip`` has its VM's, and a node may be a container.
          ``platform.address`` may be a URL. ``dhcp.snat`` gives an SDN vnet a way out."
        - OPNsense's dnsmasq, for reservations and records. Its Kea gets the nodes' options, and its Unbound ``dns.ttl``.
        - The playbook ``init``, and the Molecule scenarios ``yours`` and ``live``. Each scenario runs one step at a time too.
        - Requests come with PowerShell, ``nsupdate``, Kea, ISC and HAProxy files. New ones hold the flows for a perimeter
          firewall, what is still outstanding, and what to remove after bootstrap.
        - A run shows fewer tasks, and writes ``changes.diff``. Its summary leads with the verdict, groups findings by cause,
          and ends with the next step.
        - A relative ``day0_cluster`` is also looked for beside the playbook.
      bugfixes:
        - A run that failed half-way reported no change.
        - The plan's flows lacked those to the servers of the boot files.
        - On vSphere, a VM with the role ``other`` got ``disk.EnableUUID`` too.
        - An unexpected error in one provider did not stop later ones from writing.
        - >-
          With ``ansible_connection: local`` in a play's variables, a host's work was done on the controller. It is
          refused. If you ran such a play, look for ``/var/lib/day0`` on the controller.
        - >-
          A teardown without the nodes or their inventory succeeded, and left their firewalls and sysctls in force. It
          names them and fails. If the nodes are gone, add ``--skip-tags security_groups,sysctls``.
        - A node that was switched off blocked the whole run. ``provision`` warns of it, and ``verify`` fails.
        - Keys that the chosen provider does not use were dropped in silence. They get a warning.
        - Findings name a host as the inventory does.
        - "With ``serial`` or ``strategy: free``, a role acts once, and every host gets ``day0_result``."
        - "``--diff`` shows the ``_day0`` TXT records."
        - After a conflict, PowerDNS reads the zone again before it retries.
        - dnsmasq and BIND hid upstream names and PTRs, and ``dns.forwarders`` replaced a site's upstream.
        - A name below any wildcard stopped Unbound on pfSense and OPNsense. It is refused.
        - A partial ``update-policy``, a read-only folder or a full disk is found before any write.
        - A lost or damaged ``/var/lib/day0`` removed another cluster's zones and reservations, or blocked every run.
        - An empty list or inventory group of nodes removed what was made for them. That needs ``day0_force``.
        - The guard for a running cluster asks from the probe and service hosts too.
        - A run converges after a kill during a package's installation.
        - A MAC in a short spelling is recognised in a site's own reservations.
        - A sysctl that the kernel spells differently settles, and an empty one is restored. So is each interface's own
          forwarding, which restoring ``ip_forward`` reset. ``true`` and ``false`` become 1 and 0.
        - >-
          ``nftables`` left IPv6 and link-local addresses open. The MachineConfig has the same fix, so applying the new
          one to a running cluster reboots its nodes.
        - Node firewalls dropped our own services on a node, SSH on other ports, and an earlier controller's SSH.
        - Starting firewalld closed a node's other NICs, and reloading it wiped rules in iptables. Our zone ended a
          site's masquerading and forwarded ports.
        - The Proxmox and NSX firewalls cut off a node whose address was not known. It is refused.
        - Silence from a gateway, a resolver or a balancer could pass. From the machine network it is a fault.
        - >-
          ``verify`` missed a stale AAAA record, ``localhost`` in a search domain, a full DHCP pool, a default route by
          another card, source NAT, missing address pairs, an MTU too small for Ironic, and a stalled install.
        - A node's flushed ruleset is a fault, and ``provision`` notices it under firewalld too.
        - >-
          A failover pair of DHCP servers, a resolver that takes two seconds, Debian's ``127.0.1.1`` line and a Service
          at an end of the NodePort range are no faults.
        - Calico had no VXLAN port, although kubespray uses it. Until a mode is stated, both tunnels are opened.
        - Inventory hosts that are listed by address, or have an underscore, were refused.
        - "``verify`` demanded a balancer and DNS names of clusters that need neither."
        - Hosts in both an agent-config and an install-config were refused, and so was a helpernode file without a
          netmask.
        - With a provisioning network, the machine's address was reserved for ``bootMACAddress``. Give each node its
          ``mac``.
        - Proxies, mirrors and ranges that the OpenShift installer refuses are refused.
        - "``platform.offload_workaround`` did nothing outside OpenShift. It now acts on the nodes with ``sysctls: host``,
          and is no longer recommended on CoreOS."
        - Advice for unknown keys is better, a reason may hold angle brackets, and a mistake in many entries is one
          finding.
        - Under SELinux, HAProxy started before its boolean was set, and keepalived's check was forbidden.
        - On RHEL the first dnsmasq run failed, and 2.85 did not serve ``*.apps``. dnsmasq and HAProxy stayed down after a
          boot at which their address was late.
        - Kea 2.0 refused our configuration. A package that RHEL lacks is named before any write, and EL10 gets
          ``br_netfilter``.
        - On CoreOS, ``sysctls.extra`` did nothing for the keys that the Machine Config Operator sets.
        - "``powerdns`` did not raise the serial of a zone without SOA-EDIT-API. Names below a delegation are refused."
        - A primary that refuses queries, and a secondary, got the wrong advice, and a teardown against the first left
          every record.
        - On OpenStack, a run failed half-way on another project's network, on one without port security, with tags of 60
          characters, and without routers or quota details.
        - "``verify`` failed the OpenShift installer's own security groups. It now needs 10250, and 10257 and 10259 on
          masters, and only warns of SSH and of OpenShift SDN's 10256."
        - A machine network's own ``network`` picks its port group, NSX segment or Proxmox bridge, and its ``vlan`` tags only
          its own nodes.
        - A node without a MAC is left out of ``agent-hosts.yaml``. A MAC without VMware's prefix is pinned, with a warning.
        - NSX refused ``0.0.0.0/0``, and a default rule that drops blocked the sender's side. ``verify`` reads nested and ALG
          services, profiles and source ports. ``DOWN`` and ``DISABLED`` fail at once, and DHCPv6 bindings get name servers.
        - The Proxmox firewall cut off a node's other NICs and other MACs. Its datacenter switch closed the hosts, and woke
          containers' rules. A teardown deleted a group or an ipset that someone's rule named.
        - On Proxmox, a pending change to a NIC was read as in force. An SDN apply passed although a host's reload failed,
          and put staged changes to interfaces in force.
        - On OPNsense, two nodes could not swap addresses, an address could get several PTRs, and MACs with dashes were not
          recognised. A key that may not apply, and a Kea that would not use the reservations, are refused first.
        - On pfSense, a run waits for its apply and checks it, says when ``KeyAuth`` is off, and reads a mapping without a MAC.
          Where a virtual address keeps the API from writing the resolver's options, it gives the lines to paste.
        - Options that a router cannot give to the nodes were dropped in silence. They get a warning.
        - A daemon that needed over ten seconds to listen was rolled back. It gets a minute, and a fault quotes its log.
        - A request that had no rows yet was named in a warning, and not written.
  0.3.0:
    release_date: "2027-01-02"
    changes:
      release_summary: >-
        The defaults are safe. A run does not harm a running cluster, closes what the plan does not allow, leaves
        nothing behind, and fails when the network is not ready. Read the breaking changes, and preview the first run
        with ``--check --diff``. All stored formats stay at version 1.
      breaking_changes:
        - >-
          ``provision`` exits non-zero when its verdict is ``not_ready``, also for work that another team has not done
          yet, and ``junit.xml`` then has a failure. To upgrade a pipeline that provisions before that work is done,
          pass ``--skip-tags verify``, and run ``rehearse`` afterwards.
        - >-
          ``rehearse`` fails unless its verdict is ``ready``. To accept ``unproven`` as before, set
          ``day0_strict=false``.
        - >-
          ``provision`` with ``day0_strict=true`` fails if it verifies nothing. Remove ``day0_strict`` from runs with
          ``--check``, and from those whose tags leave out ``verify``.
        - >-
          What would break the install now fails ``provision`` and the roles, after they have done the rest of their
          work: a VM with the wrong or no MAC, network or address, or with a second, unfiltered NIC on the machine
          network. An MTU below Ironic's, and an etcd member that the description leaves out, fail ``plan`` too. Correct
          what the error names.
        - >-
          ``verify`` ends ``unproven``, and exits 0, for a VM that does not exist yet, a node that is switched off, or a
          floating address that waits for the installer. To fail on those as before, set ``day0_strict=true``.
        - >-
          While the cluster is up, any change that removes or repoints something that the API, ingress, a master or an
          etcd member depends on is refused, in ``--check`` too. So is such a change, or a teardown, if no address is
          known at which to ask. Set ``day0_force=true`` for a change that you intend, and keep ``endpoints.api`` in a
          description for ``teardown``.
        - >-
          In ``phase: running``, a new MAC for a master's VM or port is refused. Set ``phase: install`` if the cluster
          is not installed yet, or else ``day0_force=true``.
        - >-
          A run that logs in to a node is refused if the node has another IP address than the described one. Correct its
          ``ip``, or set ``day0_force=true`` if the node is about to move.
        - >-
          An Octavia load balancer in status ERROR is not replaced while it is ONLINE or DEGRADED. Ask the cloud's
          operator for a failover, or set ``day0_force=true``.
        - >-
          A module refuses a call that would delete objects of an earlier call. Add ``purge: true`` to the tasks that
          rely on that. Playbooks, roles and ``state: absent`` are not affected.
        - >-
          After a section's provider or host changes, a run removes our objects from the old place, or names it and
          fails, and ``teardown`` fails while our objects remain in a section that is now ``external`` or ``none``. Run
          ``provision`` once with the description unchanged, which stores where the objects are, and keep the output
          folder. That run shows one change on each host. To run one section on two providers, give each its own
          ``day0_output`` and hosts.
        - >-
          In ``phase: install``, a manifest that differs from the one that the installer has built from is an error. For
          a folder that was built with an earlier release, set ``phase: running`` if the cluster is installed, or else
          run once with ``day0_force=true``. On a running cluster, the first run gives the ``oc apply`` command for each
          manifest once.
        - >-
          An unknown tag fails ``provision`` and ``teardown``, unless another playbook imports them. Correct the tag.
          ``day0_state=absent``, which only the roles take, fails the playbook ``provision``. Run ``teardown`` instead.
        - >-
          Output files follow the umask. If another user reads them, run with a umask that allows it.
        - >-
          ``nftables`` and ``firewalld`` apply the plan to NodePorts, hostPorts and containers' published ports by
          default, and the warning ``security_groups.forwarded`` is gone. Before you upgrade, add ``nodeport-clients``
          to ``features``, or list the ports that you need in ``extra_flows``, or set
          ``security_groups.filter_forwarded: false``. The modules' option ``filter_forwarded`` has the same new
          default.
        - >-
          A node with ``nftables`` or ``firewalld`` routes to and from the machine network only for the nodes and the
          pods, and the plan applies there to all of its addresses, those of LoadBalancer Services included, and to
          NodePorts on its other interfaces. Check that ``networks.pod`` is the cluster's real range. List other routed
          traffic in ``extra_flows``, with a range or ``pods`` as its ``destinations``, or set
          ``security_groups.filter_routed: false``.
        - >-
          The node firewalls filter etcd, the kubelet and ports 22623-22624 on every interface. If something uses them
          through another NIC, add its range to ``extra_flows``.
        - >-
          With ``firewalld``, SSH on the machine network's interface is open only to ``networks.admin``. A firewalld
          that we started no longer lets outside sources use what its default zone opens there. Add those sources to
          ``networks.admin`` or ``extra_flows``. The provider now always needs the package ``nftables``, and installs
          it.
        - >-
          On a running cluster, the first ``provision`` after the upgrade refuses to close NodePorts, routed traffic or
          SSH, and names the key that keeps each open. Set those keys, or run once with ``day0_force=true`` to close the
          paths. That run reloads firewalld once.
        - >-
          A node firewall refuses a run whose SSH session ``networks.admin`` does not allow, and removes the rule that
          an earlier run added for another controller. Add each controller to ``networks.admin``. With ``day0_force``,
          the controller gets a rule of its own until a run comes from elsewhere.
        - >-
          The MachineConfig of ``nftables`` also filters the other NICs, NodePorts and routed traffic, so applying it
          reboots the nodes once. Nothing on a running cluster refuses it, so first set ``features``, ``extra_flows``,
          ``filter_forwarded`` or ``filter_routed`` for the traffic that must stay open.
        - >-
          ``verify`` fails if a node's firewall was made from another plan, or if a firewall that we manage opens etcd,
          the kubelet or port 22623 to the world. Run ``provision`` after the upgrade, and narrow or remove the rule
          that it names.
        - >-
          HAProxy allows only the sources in the plan. The API and ingress are for the nodes, ``networks.admin`` and
          ``networks.clients``. Port 22623 is for the nodes alone, and for ``dhcp.pool`` or the machine network where
          nodes can appear that are not listed. Before you upgrade, list everyone who uses the API or ingress in
          ``networks.clients`` (``0.0.0.0/0`` keeps them public). On a running cluster, the first ``provision`` refuses
          and names each port with the key that keeps it open; set ``day0_force=true`` once to close them.
        - >-
          The listeners of Octavia's amphora allow the same sources, in place of the whole machine network. To keep
          other machines on that network, add it to ``networks.clients``, or set ``day0_force=true`` once on a running
          cluster.
        - >-
          ``verify`` cannot test a listener from a probe host that the plan does not allow on it, and says so. To test
          port 22623 without ``rehearse``, set ``probe.host`` to the load balancer's host.
        - >-
          Where we make dnsmasq listen, it answers only the machine networks, ``networks.admin`` and
          ``networks.clients``. The run installs ``nftables`` there for this. Add other users, such as a DNS server that
          forwards the cluster's domain, to ``networks.clients``, or allow udp/53 and tcp/53 to ``dns_server`` in
          ``extra_flows``. On a running cluster, set ``day0_force=true`` once. Where clusters share a dnsmasq, provision
          each of them; it stays open until the last.
        - >-
          A run refuses to join a Kea subnet that matches clients by client identifier. Add ``"match-client-id": false``
          to that subnet, or set ``day0_force=true`` to have the run add it. A subnet that was joined before stays as it
          is.
        - >-
          A run refuses to add a DHCP range to a dnsmasq that has ``dhcp-authoritative``, since it would then send NAKs
          to another server's clients. Remove that option, declare the range yourself, or set ``day0_force=true``.
        - >-
          Every DNS provider refuses a new cluster whose domain lies below another cluster's ``*.apps``. Choose another
          ``base_domain``, or set ``day0_force=true``.
        - >-
          pfSense - a run that has something to write is refused while the DHCP server or the resolver has someone
          else's unapplied changes. Apply or undo them first, or set ``day0_force``. A key without ``page-all`` now
          needs both ``api-v2-services-dhcp-server-apply-get`` and ``api-v2-services-dns-resolver-apply-get``, so grant
          the one it lacks.
        - >-
          OPNsense - a run that reconfigures Unbound is refused while someone else's address override is saved and not
          applied. Apply or undo it first, or set ``day0_force``.
        - >-
          Proxmox and vSphere - a VM that matches a node only by name is refused if it shows signs of being someone
          else's, such as another cluster's marker, another fixed IP address, or another network. If it is yours, put
          its id in the node's ``vm``, as the error says.
        - >-
          Proxmox - without ``security_groups`` in the description, no firewall rules are written while the datacenter's
          firewall is off. Existing rules are still maintained. To prepare rules before you turn it on, state
          ``security_groups: proxmox``; the verdict is then ``not_ready`` until they are active.
        - >-
          Proxmox - changing the cloud-init settings or the MAC of a cloud-init VM that has been started before is
          refused, in a teardown too, because the VM would get new SSH host keys. Delete VMs that you no longer need, or
          set ``day0_force``. The check needs ``Sys.Audit`` on ``/nodes``, which the documented role has.
        - >-
          Proxmox - turning on the datacenter's firewall, or a NIC's, is refused where it would cut off guests behind
          the host's NAT. Add the conntrack zone rule that the error quotes, or set ``day0_force`` if the bridge does
          not use NAT.
        - >-
          Proxmox - the firewall does not start to filter the VMs of a running cluster without ``day0_force``. List what
          else they serve in ``extra_flows`` and set it once, or set ``security_groups: none``.
        - >-
          Proxmox - ``dhcp: proxmox`` is refused while the host's firewall would drop the nodes' DHCP requests. Allow
          udp/67 on the vnet, or set ``day0_force`` if another rule does.
        - >-
          A node CSV whose rows or columns cannot be read for sure is an error that names the line. That covers stray
          quotes, ditto marks, spreadsheet errors, a ``#`` at the start of a first column that is not a node key, and a
          column such as ``NIC1 MAC`` or ``IP (eth0)`` with no plain ``mac`` or ``ip`` column. To upgrade, run ``plan``
          and correct the lines that it names. A BMC's column, such as ``MAC (iDRAC)``, is no longer read as the node's,
          and ``Primary IP`` now is.
        - >-
          A ``group_vars``, ``host_vars`` or inventory file that Ansible cannot read is an error, and so is an
          installer's variable that cannot be evaluated, is not valid, or sets a CNI or a NodePort range that the
          description lacks. They gave a warning, and the defaults were planned. To upgrade, correct the file, pass the
          variable with ``-e``, or set the key that the error names.
        - >-
          A list of two numbers in ``extra_flows[].ports`` is refused, because ``[80, 8080]`` opened every port between
          them. To upgrade, write ``"80,8080"`` for the two ports or ``"80-8080"`` for the range.
        - >-
          An ``http://`` URL off loopback is refused in every provider, before any credential is sent. That includes
          OpenStack's ``auth_url`` and catalogue, the Assisted Installer, and PowerDNS, whose own server has no TLS. To
          upgrade, use an ``https://`` URL, or set ``validate_certs: false`` in that section or module call.
        - >-
          NSX, OPNsense, pfSense, PowerDNS and the Assisted Installer now need the ``requests`` library on the machine
          that runs their modules. To upgrade, run ``pip install -r requirements.txt``.
        - >-
          Without ``ca_path``, the OpenStack and Proxmox sessions trust the system's CAs, as the other providers do, in
          place of the bundle of ``certifi``. They no longer follow a redirect to another server. To upgrade, set
          ``ca_path`` or ``REQUESTS_CA_BUNDLE`` if the system lacks the CA, and use the URL that the redirect names.
        - >-
          On OpenStack with ``infra_id``, TCP ports 22623 and 10250 are open to the nodes' groups, and no longer to the
          whole machine network. To upgrade a running cluster, list any other machine that needs them in
          ``extra_flows``, then run ``provision`` once with ``day0_force=true``. A dual-stack cluster needs up to 10
          more rules of its quota.
        - >-
          The MachineConfig for sysctls always writes ``/etc/sysctl.d/zz-day0.conf``, which wins over CoreOS's own
          files, and no longer ``90-day0.conf``. To upgrade a running cluster, apply the new ``99-day0-*-sysctls.yaml``
          manifests, which reboots each node once.
        - >-
          With several vSphere failure domains, ``cluster.platform`` in ``plan.json`` no longer repeats the first one's
          ``address``, ``port``, ``datacenter``, ``folder`` and ``network``. To upgrade, read them from
          ``cluster.platform.failure_domains``.
        - >-
          A BIND that the collection starts answers only the machine networks, ``networks.admin`` and
          ``networks.clients``, for its own zones too. To upgrade a running cluster, list its other users, such as a
          resolver that forwards to it, in ``networks.clients``, then run ``provision`` once with ``day0_force=true``.
        - >-
          Cilium on OpenShift - udp/4789 is opened and verified beside udp/8472, since many configurations use it. If
          someone else's firewall allows only one of them, set ``cni_options.tunnel_port`` to that one.
        - >-
          ``extra_flows`` - a destination that is the IP address of a node, or a VIP, is refused where we manage the
          firewall, because it opened nothing. Write the role that the error names, or remove the flow.
        - >-
          ``extra_flows`` - a flow to the IP address of the load balancer or of our DNS server now opens that service to
          its sources, and so does a flow with ``protocol: any`` to ``load_balancer`` or ``dns_server``. Both were
          ignored. Remove such a flow if you do not want that.
        - >-
          OPNsense - a run refuses to add a cluster's first reservations to a Kea subnet that has ``Match client-id``
          on, as on a host. Turn it off, or set ``day0_force`` once to have it turned off until the teardown. Releases
          before 25.1 lack that setting, and always need ``day0_force`` once. A cluster that already has reservations
          there only gets the warning.
        - >-
          Every playbook now needs the ``charset-normalizer`` library on the controller, which ``requests`` also
          installs. To upgrade, run ``pip install -r requirements.txt``.
        - >-
          Every message is reworded, and no longer follows a "subject:" prefix. The codes in ``check`` are the same. To
          upgrade automation that matches a message's text, use a finding's ``check``, ``subjects`` and ``fields``.
        - >-
          An input file must be in UTF-8, UTF-16, UTF-32 or Windows-1252. One in another code page was read with its
          other letters garbled, and can now be refused. To upgrade, save it as UTF-8.
        - >-
          Calico with ``tunnel: vxlan`` has rules for BGP again. On OpenStack, with dual stack, WireGuard and
          ``infra_id``, that can exceed the default quota of 100 rules, and the run refuses. Set ``cni_options.bgp`` to
          false if the cluster does not use BGP, or raise the quota.
        - >-
          OpenStack - ``OS_REGION_NAME`` now applies unless the entry in ``clouds.yaml`` has ``region_name``, and a
          cloud with several regions is refused if none is chosen. Earlier runs used the first region. Before the next
          run on such a cloud, set ``platform.region`` to the region that holds the cluster's ports.
        - >-
          OpenStack - floating addresses that an imported install-config names stay free until the installer has run,
          since it refuses attached ones. To attach them afterwards, set ``infra_id`` or ``platform.attach_floating:
          true``. Attached ones stay attached.
        - >-
          A provider now refuses a library that is older than ``requirements.txt`` allows, and names the version that it
          needs. To upgrade, run the ``pip`` command in the message. ``requests`` may now be as old as 2.25, but not
          2.32.0 to 2.32.2.
        - >-
          vSphere - ``dhcp: static`` now gives VMs their kernel arguments only for OpenShift with ``install_method:
          upi``, since other installs do not read them. For the others, the next run removes the key, which changes no
          node's address, and says that the addresses are not yet delivered. To upgrade, deliver the files in
          ``manifests/static/``. If your image does read ``guestinfo.afterburn.initrd.network-kargs``, call
          ``vsphere_vms`` with ``static: true`` after provisioning.
        - >-
          rfc2136_records, powerdns_records, designate_records - a reverse zone that is missing, delegated or closed to
          us is now a warning, and the other records are written. The playbooks request the PTRs in ``requests/``, and
          the verdict is not ``ready`` while they are missing. A task that calls a module directly, and must fail then,
          should test its ``findings`` for the check ``dns.external``.
      security_fixes:
        - >-
          With ``firewalld``, SSH was open to every source outside the machine network, whatever ``networks.admin``
          said.
        - >-
          An address that a run had once come from kept SSH on the nodes.
        - >-
          A neighbour could route through a node into its other networks, and reach the node's other addresses
          unfiltered.
        - >-
          etcd and the kubelet were open on a node's other NICs.
        - >-
          HAProxy let anyone reach the API and ingress, and any machine on the subnet fetch Ignition, past the node
          firewalls.
        - >-
          A dnsmasq that the collection started was an open resolver.
        - >-
          One provider's ``validate_certs: false`` could apply to another that ran at the same time, so an API key could
          be sent to a server whose certificate was not checked. Each provider now has an HTTP session of its own.
      bugfixes:
        - >-
          The last run's report no longer survives a description that cannot be read, a kill or a full disk.
        - >-
          Simulated nodes that an interrupted rehearsal has left no longer count as a running cluster.
        - >-
          On the routers and NSX, an etcd node's reservation was deleted when its MAC was unknown.
        - >-
          An OpenStack port or a load balancer that is replaced is reported as removed and created, and not as updated.
        - >-
          Proxmox - the DHCP mapping of a worker that was added later stayed after its removal, and made the teardown
          fail.
        - >-
          Adding or removing a node or a flow changes firewalld as it runs. The reload dropped a running cluster's
          packets.
        - >-
          A wide ``networks.clients``, such as ``0.0.0.0/0``, no longer takes a storage NIC's traffic away from its
          firewalld zone.
        - >-
          A node firewall names the open connections that it may hang, before it writes.
        - >-
          A dnsmasq that the collection started keeps its ``listen-address`` and forwarders when someone adds a drop-in.
        - >-
          A dnsmasq reservation no longer takes the DNS name of another DHCP client, or of another cluster's node.
        - >-
          Proxmox - someone's unapplied vnet no longer blocks a teardown or ``enable_datacenter``.
        - >-
          Proxmox - applying SDN no longer activates someone's pending prefix lists and route maps.
        - >-
          Proxmox - a VM that started in the last few seconds is no longer taken for a stopped one.
        - >-
          Proxmox - a locked guest is refused before the first write, instead of failing midway.
        - >-
          Proxmox - an IP filter keeps the guest's IPv6 link-local address under the nftables firewall.
        - >-
          pfSense - every write privilege is checked before the first write, so a missing one no longer leaves changes
          half-written.
        - >-
          pfSense - a denial by the API's access list or allowed interfaces is no longer reported as a missing
          privilege.
        - >-
          openstack_security_groups - adding ``infra_id`` to a cluster without workers no longer fails with a false
          ``security_groups.concurrent``.
        - >-
          The network probe no longer crashes on a probe host that is an unprivileged container.
        - >-
          Cilium - a blocked tcp/4240 is only a warning, and the ``tunnelPort`` of a CiliumConfig in ``manifests`` must
          be planned.
        - >-
          Calico - ``tunnel: vxlan`` no longer closes BGP between nodes, which the operator turns on whatever the
          tunnel. ``bgp: false`` does.
        - >-
          Antrea - no manifest for ``ip_forward`` is required if the AntreaInstall in ``manifests`` names release 1.15
          or later.
        - >-
          Antrea - the pod MTU that its operator sets on OpenShift, 1450 by default, is checked against the machine
          network's.
        - >-
          The files in ``requests/outstanding/`` list every missing record and reservation. They used to stop after six.
        - >-
          OpenStack - ``install-config.platform.yaml`` no longer has ``loadBalancer`` for 4.13, or ``controlPlanePort``
          for single-stack 4.14, which those installers refuse as previews. It names only one subnet of each IP family.
        - >-
          haproxy_listeners - two load balancers can now be provisioned with keepalived 2.3, as on Debian 13. On an
          existing pair, the next run changes one path in keepalived's file and reloads both services.
        - >-
          kea_reservations - a run is no longer refused where AppArmor confines Kea and ``/etc/kea`` is closed to other
          users, as on Debian 13 and Ubuntu 26.04.
        - >-
          kea_reservations - boot files for ``dhcp.pool`` no longer use keys that Kea 3 logs as deprecated. There, the
          next run rewrites them and restarts Kea.
        - >-
          dnsmasq_records, dnsmasq_reservations - a run is no longer refused where dnsmasq's AppArmor profile is
          enforced.
        - >-
          The error ``<section>.rejected`` names the program that rejected the configuration. It blamed HAProxy for
          keepalived.
        - >-
          dnsmasq_records - on a dnsmasq that serves others, the PTR that it makes from a node's own lease is no longer
          a ``dns.conflict``.
        - >-
          verify - a finding about DNS records holds every affected name and wanted record in its ``fields``, and
          follows the alias of every missing PTR record.
        - >-
          vSphere - port groups that share a name, or have a slash in it, can be used. A port group's id is accepted
          too.
        - >-
          vSphere - VMs in a vApp are found, and someone else's VM that cannot be read no longer ends the run.
        - >-
          vSphere - a run checks a standard switch's MTU and VLAN, names two more privileges that pinning a MAC may
          need, and says that a running VM must be powered off and on for ``disk.EnableUUID``.
        - >-
          HTTPS to an IP address no longer crashes with version 1 of ``urllib3``, which Debian 12 has.
        - >-
          With some versions of ``requests``, an error could show an API key that ended in a line break.
        - >-
          NSX - a changed DHCP binding, or a ``provision`` soon after a ``teardown``, no longer fails on an object that
          NSX has not purged yet. A stale revision is retried, and a group that has an IP address twice no longer
          changes at each run.
        - >-
          NSX - ``verify`` follows ``JUMP_TO_APPLICATION``, reads policies that apply to segments or ports, and fails if
          the distributed firewall is off or a node is on its exclusion list.
        - >-
          NSX - bindings work with a gateway's DHCP. They are refused on a segment with a DHCP relay, and a new one is
          refused for the DHCP server's IP address or one in a DHCP range.
        - >-
          rfc2136_records - a wildcard that the server refuses, as Windows DNS does, no longer fails the other records.
          It becomes a request.
        - >-
          designate_records - a reverse zone that another project has no longer stops the forward records. A forward
          zone that is refused is named.
        - >-
          designate_records - in a shared zone, the other projects' records and delegations are now seen, and the wait
          for the DNS servers no longer fails with 403.
        - >-
          designate_records - a teardown now removes the records from a zone that is shared or has a zone below it, and
          keeps that zone.
        - >-
          designate_records - the quotas ``recordset_records`` and ``zone_records`` are now compared with the number of
          values, before any write.
      minor_changes:
        - >-
          ``report.json`` has ``run`` and ``removed_nodes``, and the summary names each node whose objects a run
          removes.
        - >-
          An error about an object of another provider or cluster name of this collection gives the command that removes
          it.
        - >-
          installer_manifests, assisted_cluster - new option ``installed``.
        - >-
          With ``filter_forwarded`` set to false on a node where kube-proxy uses IPVS, the run says that NodePorts need
          ``nodeport-clients``.
        - >-
          Each listener in ``plan.json`` has ``sources``, and so does the module ``haproxy_listeners``.
        - >-
          The HAProxy configuration and the table in ``requests/`` allow the same sources as our own load balancer.
        - >-
          proxmox_firewall - new options ``only_if_active``, ``vlan`` and ``node_networks``.
        - >-
          proxmox_rules_info - new option ``only_if_active``.
        - >-
          designate_records - a run now waits until each DNS server of a zone answers with the change. If the controller
          cannot reach such a server, the run goes on and reports ``dns.not_served`` as not checked.
        - >-
          rfc2136_records - a ``principal`` with neither a password nor a keytab now needs the Python package ``krb5``
          beside ``gssapi``, to read the ticket that ``kinit`` left.
        - >-
          Assisted Installer - a Red Hat service account can be given as ``client_id`` and ``client_secret``.
        - >-
          A boolean in the description may have any spelling that Ansible accepts, such as ``y`` or ``n``.
        - >-
          A YAML syntax error in an input file is reported in the parser's own words, with its line.
        - >-
          The summary prints each finding as its code and a full sentence. It says ``error`` for ``fault`` and ``not
          checked`` for ``not seen``, and shortens a long run of one check. ``report.json`` keeps every finding, and
          merges those that differ only in their subjects.
        - >-
          A run that is refused because the cluster is up has one error for each harmful change, in place of one long
          sentence.
        - >-
          A host's state is now kept in ``/etc/day0/state``, with the configuration that is made from it. Each cluster's
          next run moves its state from ``/var/lib/day0``, and restarts nothing for that.
        - >-
          Lost state is no longer rebuilt from a DHCP or DNS server's files. While that server serves another cluster
          whose state is lost, a run leaves it alone and names the cluster to provision first.
        - >-
          When a change on a host is rolled back, its cause is reported as an error of its own, beside
          ``<section>.rolled_back``.
        - >-
          A finding has ``subjects`` and ``fields`` as data, and ``docs/checks.md`` lists every code with its messages.
        - >-
          NSX - a DHCP binding of another cluster is no longer used for a control-plane node, as on the routers.
        - >-
          OpenStack - ``platform.region``, and ``region`` on the modules, choose the region. The summary and
          ``report.json`` show it, and ``init`` writes it down.
        - >-
          OpenStack - ``day0_credentials.openstack`` takes an application credential, ``auth_type`` and ``region_name``.
        - >-
          verify - in report.json, ``measured_from`` says ``simulated nodes`` where it said ``stand-ins``.
        - >-
          verify - when a record that provision manages is not answered, the advice about the resolver and the BIND view
          is a warning of its own.
        - >-
          Proxmox - in the list of changes, a value that is saved for teardown has the kind ``state`` instead of
          ``note``.
        - >-
          Proxmox, NSX - with ``day0_force``, a run now warns when it deletes an NSX policy that holds someone else's
          rules, moves a running VM back to its earlier network, or writes firewall rules while a node runs with another
          IP address.
        - >-
          rfc2136_records - with Kerberos, each provision refreshes the cluster's records against Active Directory's
          scavenging, and a run that writes a record warns with ``dns.aging``. The playbooks write
          ``requests/dns.static.windows.ps1``, which makes the records static.
