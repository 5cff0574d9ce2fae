---
# OKD on Proxmox VE, behind an OPNsense router that gives DHCP and DNS. The nodes take their MACs from their VMs.
name: okd
base_domain: home.example
version: "4.18"
platform: {type: proxmox, address: pve.home.example, bridge: vmbr0}
networks:
  machine: 192.168.10.0/24
  gateway: 192.168.10.1
  nameservers: 192.168.10.1
  admin: 192.168.1.0/24
endpoints: {api: 192.168.10.2, ingress: 192.168.10.2}
nodes:
  - {name: bootstrap, role: bootstrap, ip: 192.168.10.9}
  - {name: master0, role: control_plane, ip: 192.168.10.10}
  - {name: master1, role: control_plane, ip: 192.168.10.11}
  - {name: master2, role: control_plane, ip: 192.168.10.12}
  - {name: worker0, role: worker, ip: 192.168.10.20}
  - {name: worker1, role: worker, ip: 192.168.10.21}
dhcp: {provider: opnsense, url: "https://192.168.10.1"}
dns: {provider: opnsense, url: "https://192.168.10.1"}
load_balancer: {provider: haproxy, host: services}
