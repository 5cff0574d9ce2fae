---
# kubeadm installs a real cluster on the network that was provisioned. FIREWALL chooses nftables or firewalld.
provisioner:
  env: {LAB_IMAGES: host kubernetes}
  # The nodes have no resolver until they take a lease from what converge sets up. The tests then rehearse.
  options: {skip-tags: verify}
scenario:
  test_sequence: [destroy, create, prepare, converge, verify, destroy]
