---
breaking_changes:
  - >-
    pfSense - a run that has something to write is refused while the DHCP server or the resolver has someone else's
    unapplied changes. Apply or undo them first, or set ``day0_force``. A key without ``page-all`` now needs both
    ``api-v2-services-dhcp-server-apply-get`` and ``api-v2-services-dns-resolver-apply-get``, so grant the one it lacks.
  - >-
    OPNsense - a run that reconfigures Unbound is refused while someone else's address override is saved and not
    applied. Apply or undo it first, or set ``day0_force``.
  - >-
    Proxmox and vSphere - a VM that matches a node only by name is refused if it shows signs of being someone else's, such
    as another cluster's marker, another fixed IP address, or another network. If it is yours, put its id in the node's
    ``vm``, as the error says.
  - >-
    Proxmox - without ``security_groups`` in the description, no firewall rules are written while the datacenter's
    firewall is off. Existing rules are still maintained. To prepare rules before you turn it on, state
    ``security_groups: proxmox``; the verdict is then ``not_ready`` until they are active.
  - >-
    Proxmox - changing the cloud-init settings or the MAC of a cloud-init VM that has been started before is refused,
    in a teardown too, because the VM would get new SSH host keys. Delete VMs that you no longer need, or set
    ``day0_force``. The check needs ``Sys.Audit`` on ``/nodes``, which the documented role has.
  - >-
    Proxmox - turning on the datacenter's firewall, or a NIC's, is refused where it would cut off guests behind the host's
    NAT. Add the conntrack zone rule that the error quotes, or set ``day0_force`` if the bridge does not use NAT.
  - >-
    Proxmox - the firewall does not start to filter the VMs of a running cluster without ``day0_force``. List what else
    they serve in ``extra_flows`` and set it once, or set ``security_groups: none``.
  - >-
    Proxmox - ``dhcp: proxmox`` is refused while the host's firewall would drop the nodes' DHCP requests. Allow udp/67 on
    the vnet, or set ``day0_force`` if another rule does.
minor_changes:
  - proxmox_firewall - new options ``only_if_active``, ``vlan`` and ``node_networks``.
  - proxmox_rules_info - new option ``only_if_active``.
bugfixes:
  - Proxmox - someone's unapplied vnet no longer blocks a teardown or ``enable_datacenter``.
  - Proxmox - applying SDN no longer activates someone's pending prefix lists and route maps.
  - Proxmox - a VM that started in the last few seconds is no longer taken for a stopped one.
  - Proxmox - a locked guest is refused before the first write, instead of failing midway.
  - Proxmox - an IP filter keeps the guest's IPv6 link-local address under the nftables firewall.
  - pfSense - every write privilege is checked before the first write, so a missing one no longer leaves changes half-written.
  - pfSense - a denial by the API's access list or allowed interfaces is no longer reported as a missing privilege.
