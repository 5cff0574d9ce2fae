---
# Plain hosts: nftables, dnsmasq, HAProxy and sysctls.
provisioner:
  env: {LAB_IMAGES: host}
  # The description is of a running cluster, and only the last test starts an API. That test then verifies.
  options: {skip-tags: verify}
