---
# kubeadm installs a real cluster on the network that was provisioned. FIREWALL chooses nftables or firewalld.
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
  test_sequence: [create, prepare, converge, verify, destroy]
