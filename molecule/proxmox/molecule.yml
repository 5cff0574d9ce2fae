---
# Proxmox as fakepve has it, with real DHCP, DNS and nodes.
prerun: false
driver:
  name: default
platforms:
  - name: sandbox
provisioner:
  name: ansible
  ansible_args: [--inventory=/run/lab/inventory.json]
verifier:
  name: testinfra
  options:
    p: "no:cacheprovider"
    o: "addopts="
scenario:
  test_sequence: [create, converge, idempotence, verify, cleanup, destroy]
