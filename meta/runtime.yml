---
requires_ansible: ">=2.16.0"
action_groups:
  openstack:
    - designate_records
    - openstack_ports
    - openstack_security_groups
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
    - openstack_ports
    - openstack_security_groups
    - powerdns_records
    - rfc2136_records
