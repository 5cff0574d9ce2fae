---
# `platform` is added at run time, with a failure domain in each of two datacenters.
# The nodes take their MACs from their VMs.
name: okd
base_domain: example.com
version: "4.18"
cni: antrea
phase: running
networks: {machine: 10.0.0.0/24, gateway: 10.0.0.1, nameservers: [10.0.0.2, 10.0.0.3], mtu: 1400, admin: 10.0.0.1}
endpoints: {api: 10.0.0.2, ingress: 10.0.0.2}
nodes:
  - {name: master0, role: control_plane, ip: 10.0.0.10}
  - {name: master1, role: control_plane, ip: 10.0.0.11}
  - {name: master2, role: control_plane, ip: 10.0.0.12}
  - {name: worker0, role: worker, ip: 10.0.0.20}
  - {name: worker1, role: worker, ip: 10.0.0.21}
  - {name: worker2, role: worker, ip: 10.0.0.22}
load_balancer: none
sysctls: host
security_groups: nftables
dhcp: {provider: kea, host: services}
dns: {provider: bind, host: balancers}
extra_records: [{name: quay.io, type: A, value: 198.51.100.1}]  # the lab has no upstream resolver
