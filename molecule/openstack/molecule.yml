---
# Real Keystone, Neutron with OVN, Designate and Octavia.
provisioner:
  env: {LAB_IMAGES: cloud}
  ansible_args: []
scenario:
  test_sequence: [destroy, create, converge, idempotence, side_effect, verify, cleanup, destroy]
