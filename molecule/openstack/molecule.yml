---
# Real Keystone, Neutron with OVN, and Designate. Run it with `tests/lab/run molecule test -s openstack`.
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
  test_sequence: [create, converge, idempotence, verify, cleanup, destroy]
