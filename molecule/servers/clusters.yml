---
day0_credentials:
  rfc2136: {key_name: lab, key_secret: c2VjcmV0LWNhbmFyeS1mb3ItdGhlLWxhYi1vbmx5}
  powerdns: {api_key: powerdns-canary-key}

networks: {machine: 10.0.0.0/24, gateway: 10.0.0.1, nameservers: 10.0.0.2, admin: 10.0.0.1}
clusters:
  - name: one
    base_domain: example.com
    version: "4.18"
    networks: "{{ networks }}"
    endpoints: {api: 10.0.0.5, ingress: 10.0.0.5}
    nodes:
      - {name: master0, role: control_plane, ip: 10.0.0.10, mac: "52:54:00:00:00:10"}
      - {name: worker0, role: worker, ip: 10.0.0.20, mac: "52:54:00:00:00:20"}
    security_groups: firewalld
    dhcp: {provider: kea, host: services}
    dns: {provider: bind, host: services}
    load_balancer: {provider: haproxy, host: balancers}
  - name: two
    base_domain: example.com
    version: "4.18"
    networks: "{{ networks }}"
    nodes: [{name: sno, role: control_plane, ip: 10.0.0.50, mac: "52:54:00:00:00:50"}]
    security_groups: none
    dhcp: {provider: isc, host: services2}
    dns: {provider: rfc2136, address: 10.0.0.11}
  - name: three
    base_domain: example.com
    version: "4.18"
    networks: "{{ networks }}"
    nodes: [{name: sno, role: control_plane, ip: 10.0.0.60, mac: "52:54:00:00:00:60"}]
    security_groups: none
    dhcp: {provider: kea, host: services}
    dns: {provider: powerdns, url: "http://10.0.0.12:8081", validate_certs: false}
