---
- name: Prove that the network is ready for the cluster
  ansible.builtin.import_role:
    name: day0.network._run
  vars:
    __day0_command: verify
    __day0_parts: [verify]
