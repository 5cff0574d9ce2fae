---
# OKD with Antrea on plain hosts. One services host gives DHCP, DNS and the load balancer.
name: okd
base_domain: example.com
version: "4.14"
cni: antrea
networks:
  machine: 10.0.0.0/24
  gateway: 10.0.0.1
  nameservers: 10.0.0.2
  ntp: 10.0.0.1
  admin: 10.0.0.1
endpoints: {api: 10.0.0.2, ingress: 10.0.0.2}
nodes:
  - {name: bootstrap, role: bootstrap, ip: 10.0.0.9, mac: "52:54:00:00:00:09"}
  - {name: master0, role: control_plane, ip: 10.0.0.10, mac: "52:54:00:00:00:10"}
  - {name: master1, role: control_plane, ip: 10.0.0.11, mac: "52:54:00:00:00:11"}
  - {name: master2, role: control_plane, ip: 10.0.0.12, mac: "52:54:00:00:00:12"}
  - {name: worker0, role: worker, ip: 10.0.0.20, mac: "52:54:00:00:00:20"}
  - {name: worker1, role: worker, ip: 10.0.0.21, mac: "52:54:00:00:00:21"}
security_groups: {provider: nftables}
dhcp: {provider: dnsmasq, host: services}
dns: {provider: dnsmasq, host: services}
load_balancer: {provider: haproxy, host: services}
sysctls: {provider: host}
