---
name: ocp
base_domain: example.com
version: "4.18"
platform: {type: openstack, cloud: member, create_network: true, external_network: public}
networks:
  machine: [10.0.0.0/24, "fd00:10::/64"]
  pod: [10.128.0.0/14, "fd01::/48"]
  service: [172.30.0.0/16, "fd02::/112"]
  nameservers: 10.0.0.2
  ntp: [198.51.100.123, 198.51.100.124]
  admin: 198.51.100.0/24
endpoints: {managed_by: cluster}
nodes:
  - {name: bootstrap, role: bootstrap}
  - {name: master0, role: control_plane, ip: 10.0.0.10, mac: "52:54:00:00:00:10"}
  - {name: master1, role: control_plane, ip: 10.0.0.11}
  - {name: master2, role: control_plane, mac: "52:54:00:00:00:12"}
  - {name: worker0, role: worker}
  - {name: worker1, role: worker}
  - {name: worker2, role: worker}
dns: {provider: designate}
