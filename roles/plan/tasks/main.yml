---
- name: Check a cluster description and write its plan
  ansible.builtin.import_tasks: ../../../playbooks/tasks/one_section.yml
  vars:
    day0_command: plan
