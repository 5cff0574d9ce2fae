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
      release_summary: Safe defaults.
