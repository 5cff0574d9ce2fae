---
# VMware's vCenter simulator and two datacenters, with real DHCP, DNS and nodes. The checks go on to fixed addresses.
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
