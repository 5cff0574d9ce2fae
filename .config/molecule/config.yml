---
# What all scenarios share. The programs in tests/lab/molecule/ run each step inside the scenario's own lab.
prerun: false
driver:
  name: default
  options:
    login_cmd_template: >-
      MOLECULE_EPHEMERAL_DIRECTORY="${MOLECULE_EPHEMERAL_DIRECTORY}" "${MOLECULE_PROJECT_DIRECTORY}/tests/lab/molecule/login" {instance}
provisioner:
  name: ansible
  env:
    PATH: "${MOLECULE_PROJECT_DIRECTORY}/tests/lab/molecule:${PATH}"
  ansible_args: [--inventory=/run/lab/inventory.json]
  playbooks:
    destroy: ../destroy.yml
verifier:
  name: testinfra
  options:
    p: "no:cacheprovider"
    o: "addopts="
scenario:
  create_sequence: [create, prepare]
  converge_sequence: [create, prepare, converge]
  destroy_sequence: [destroy]
  test_sequence: [destroy, create, converge, idempotence, verify, cleanup, destroy]
