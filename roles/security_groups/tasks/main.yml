---
- name: Let only the cluster's traffic reach its nodes
  ansible.builtin.import_tasks: ../../../playbooks/tasks/one_section.yml
  vars:
    day0_section: security_groups
    day0_command: "{{ 'teardown' if day0_state | default('present') == 'absent' else 'provision' }}"
