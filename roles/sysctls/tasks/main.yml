---
- name: Give the nodes the kernel settings that their CNI needs
  ansible.builtin.import_tasks: ../../../playbooks/tasks/one_section.yml
  vars:
    day0_section: sysctls
    day0_command: "{{ 'teardown' if day0_state | default('present') == 'absent' else 'provision' }}"
