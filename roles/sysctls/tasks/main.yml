---
- name: Give the nodes the sysctls that their CNI needs
  ansible.builtin.import_role:
    name: day0.network._run
  vars:
    __day0_command: "{{ 'teardown' if day0_state | default('present') == 'absent' else 'provision' }}"
    __day0_parts: [sysctls]
