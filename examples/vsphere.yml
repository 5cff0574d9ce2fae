---
# OpenShift across two vSphere datacenters, with fixed addresses, NSX and the company's DNS.
# Another team runs the load balancer.
name: ocp
base_domain: example.com
version: "4.18"
platform:
  type: vsphere
  address: vcenter.example.com
  folder: ocp
  failure_domains:
    - {name: east, datacenter: dc1, network: ocp-east}
    - {name: west, datacenter: dc2, network: ocp-west}
networks:
  machine: 192.0.2.0/24
  gateway: 192.0.2.1
  nameservers: [198.51.100.53, 198.51.100.54]
  ntp: ntp.example.com
  admin: 203.0.113.0/24
endpoints: {api: 192.0.2.2, ingress: 192.0.2.3}
nodes:
  - {name: bootstrap, role: bootstrap, ip: 192.0.2.9}
  - {name: master0, role: control_plane, ip: 192.0.2.10}
  - {name: master1, role: control_plane, ip: 192.0.2.11}
  - {name: master2, role: control_plane, ip: 192.0.2.12}
  - {name: worker0, role: worker, ip: 192.0.2.20}
  - {name: worker1, role: worker, ip: 192.0.2.21}
security_groups: {provider: nsx, url: "https://nsx.example.com"}
dhcp: static
dns: {provider: rfc2136, address: 198.51.100.53}
