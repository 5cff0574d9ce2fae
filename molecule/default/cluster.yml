---
install_config: install-config.bak
version: "4.14"
phase: running
nodes: nodes.csv
networks: {gateway: 10.0.0.1, nameservers: 10.0.0.2, ntp: 10.0.0.1, admin: 10.0.0.1}
endpoints: {api: 10.0.0.2, ingress: 10.0.0.2}
security_groups: {provider: nftables}
dhcp: {provider: dnsmasq, host: services}
dns: {provider: dnsmasq, host: services}
load_balancer: {provider: haproxy, host: services}
sysctls: {provider: host}
extra_records: [{name: quay.io, type: A, value: 198.51.100.1}]  # the lab has no upstream resolver
