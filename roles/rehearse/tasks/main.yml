---
- name: Rehearse the install with simulated nodes
  ansible.builtin.import_role:
    name: day0.network._run
  vars:
    __day0_command: rehearse
    __day0_parts: [verify]
