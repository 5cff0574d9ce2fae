---
- name: Check a cluster description and write its plan
  ansible.builtin.import_role:
    name: day0.network._run
  vars:
    __day0_command: plan
    __day0_parts: []
