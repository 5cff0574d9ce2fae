---
# Plain hosts: nftables, dnsmasq, HAProxy and sysctls.
provisioner:
  env: {LAB_IMAGES: host}
