---
# Proxmox as fakepve has it, with real DHCP, DNS and nodes. The tests then run k3s.yml on our double.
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
