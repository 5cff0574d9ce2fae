---
# The description in DAY0_CLUSTER, in a throw-away lab that is built to match it. See docs/molecule.md.
provisioner:
  env: {LAB_IMAGES: described, ANSIBLE_CALLBACK_RESULT_FORMAT: yaml}
verifier:
  name: ansible
