---
# The description in DAY0_CLUSTER, on your own platform and under a scratch name. See docs/molecule.md.
provisioner:
  env: {LAB_IMAGES: none, ANSIBLE_CALLBACK_RESULT_FORMAT: yaml}
  ansible_args: []
  playbooks:
    converge: ../yours/converge.yml
    verify: ../yours/verify.yml
    cleanup: ../yours/cleanup.yml
verifier:
  name: ansible
scenario:
  destroy_sequence: [create, cleanup, destroy]
