---
# kubeadm installs a real cluster on the network that was provisioned. FIREWALL chooses nftables or firewalld.
provisioner:
  env: {LAB_IMAGES: host kubernetes}
scenario:
  test_sequence: [destroy, create, prepare, converge, verify, destroy]
