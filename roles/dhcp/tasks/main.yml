---
- name: Reserve the nodes' addresses
  ansible.builtin.import_tasks: ../../../playbooks/tasks/one_section.yml
  vars:
    day0_section: dhcp
    day0_command: "{{ 'teardown' if day0_state | default('present') == 'absent' else 'provision' }}"
