"""Small input files of each kind, and the ways in which people save them."""

HEAD = "name: okd\nbase_domain: example.com\nversion: 4.20\nnetworks:\n  machine: 10.0.0.0/24\n"

DESCRIPTION = HEAD + "nodes:\n  - {name: m0, role: master, ip: 10.0.0.10, mac: 52:54:00:12:34:56}\n"

NODES_CSV = "name,role,ip,mac\nm0,master,10.0.0.10,52:54:00:12:34:56\n"

AGENT_CONFIG = """\
apiVersion: v1beta1
kind: AgentConfig
metadata: {name: okd}
rendezvousIP: 10.0.0.10
hosts:
  - hostname: m0
    role: master
    interfaces:
      - {name: storage, macAddress: 52:54:00:00:09:09}
      - {name: eno1, macAddress: 52:54:00:00:00:10}
    networkConfig:
      interfaces:
        - {name: storage, ipv4: {enabled: true, address: [{ip: 10.9.0.10, prefix-length: 24}]}}
        - {name: bond0, link-aggregation: {port: [eno1]}, ipv4: {enabled: false}}
        - name: bond0.7
          mtu: 9000
          vlan: {base-iface: bond0, id: 7}
          ipv4: {enabled: true, dhcp: false, address: [{ip: 10.0.0.10, prefix-length: 24}]}
      dns-resolver: {config: {server: [10.0.0.2]}}
      routes: {config: [{destination: 0.0.0.0/0, next-hop-address: 10.0.0.1, next-hop-interface: bond0.7}]}
"""

HELPERNODE = """\
helper: {name: helper, ipaddr: 10.0.0.2}
dns: {domain: example.com, clusterid: okd}
dhcp: {router: 10.0.0.1, ipid: 10.0.0.0, netmaskid: 255.255.255.0, poolstart: 10.0.0.10, poolend: 10.0.0.30}
bootstrap: {name: Boot, ipaddr: 10.0.0.9, macaddr: 52:54:00:00:00:09}
masters: [{name: m0, ipaddr: 10.0.0.10, macaddr: 52:54:00:00:00:10}]
"""

ENCODINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a BOM": lambda text: text.encode("utf-16-be"),
    "latin-1 comment": lambda text: ("# caf\xe9\n" + text).encode("latin-1"),
    "no final newline": str.rstrip,
}
