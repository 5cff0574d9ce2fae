---
# `platform` is added at run time. The VMs get their addresses through cloud-init, and each has a storage NIC.
name: k3s
base_domain: example.com
distribution: k3s
features: [preloaded-images]  # the lab has no registry
networks:
  machine: 10.0.0.0/24
  gateway: 10.0.0.1
  nameservers: 10.0.0.2
  search: example.com
  mtu: 1400
  admin: [10.0.0.1, 127.0.0.1]
nodes:
  - {name: master0, role: control_plane, ip: 10.0.0.10}
  - {name: worker0, role: worker, ip: 10.0.0.20}
  - {name: worker1, role: worker}  # its VM already has an address
dhcp: cloud_init
dns: {provider: dnsmasq, host: services}
security_groups: {provider: proxmox, enable_datacenter: true}
