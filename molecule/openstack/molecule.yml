---
# Real Keystone, Neutron with OVN, Designate and Octavia. Run it with `tests/lab/run molecule test -s openstack`.
prerun: false
driver:
  name: default
platforms:
  - name: sandbox
provisioner:
  name: ansible
verifier:
  name: testinfra
  options:
    p: "no:cacheprovider"
    o: "addopts="
scenario:
  test_sequence: [create, converge, idempotence, side_effect, verify, cleanup, destroy]
