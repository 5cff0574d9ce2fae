---
# Three clusters share one network: Kea, ISC, BIND, RFC 2136, PowerDNS, firewalld, and HAProxy with keepalived.
provisioner:
  env: {LAB_IMAGES: host}
