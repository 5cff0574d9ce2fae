---
name: k8s
base_domain: example.com
distribution: kubeadm
cni: flannel
features: preloaded-images
networks:
  machine: 10.0.0.0/24
  pod: 10.244.0.0/16
  service: 10.96.0.0/12
  gateway: 10.0.0.1
  nameservers: 10.0.0.2
  ntp: 10.0.0.1
  admin: 10.0.0.1
endpoints: {api: 10.0.0.2}
nodes:
  - {name: master0, role: control_plane, ip: 10.0.0.10, mac: "52:54:00:00:00:10"}
  - {name: master1, role: control_plane, ip: 10.0.0.11, mac: "52:54:00:00:00:11"}
  - {name: worker0, role: worker, ip: 10.0.0.20, mac: "52:54:00:00:00:20"}
security_groups: {provider: nftables}
dhcp: {provider: dnsmasq, host: services}
dns: {provider: dnsmasq, host: services}
load_balancer: {provider: haproxy, host: services}
probe: services
