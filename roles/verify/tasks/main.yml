---
- name: Prove that the network is ready for the cluster
  ansible.builtin.import_tasks: ../../../playbooks/tasks/one_section.yml
  vars:
    day0_command: verify
