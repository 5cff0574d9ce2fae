---
# `make docs` writes action_groups from the provider specs.
requires_ansible: ">=2.16.0"
action_groups:
  nsx:
    - nsx_firewall
    - nsx_reservations
    - nsx_rules_info
  openstack:
    - designate_records
    - octavia_listeners
    - openstack_ports
    - openstack_rules_info
    - openstack_security_groups
  opnsense:
    - opnsense_records
    - opnsense_reservations
  pfsense:
    - pfsense_records
    - pfsense_reservations
  proxmox:
    - proxmox_cloud_init
    - proxmox_firewall
    - proxmox_nics
    - proxmox_rules_info
    - proxmox_sdn
  all:
    - assisted_cluster
    - bind_records
    - designate_records
    - dnsmasq_records
    - dnsmasq_reservations
    - firewalld_rules
    - haproxy_listeners
    - host_sysctls
    - installer_manifests
    - isc_reservations
    - kea_reservations
    - nftables_rules
    - nsx_firewall
    - nsx_reservations
    - nsx_rules_info
    - octavia_listeners
    - openstack_ports
    - openstack_rules_info
    - openstack_security_groups
    - opnsense_records
    - opnsense_reservations
    - pfsense_records
    - pfsense_reservations
    - powerdns_records
    - proxmox_cloud_init
    - proxmox_firewall
    - proxmox_nics
    - proxmox_rules_info
    - proxmox_sdn
    - rfc2136_records
    - vsphere_vms
