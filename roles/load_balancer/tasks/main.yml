---
- name: Put a load balancer in front of the cluster
  ansible.builtin.import_tasks: ../../../playbooks/tasks/one_section.yml
  vars:
    day0_section: load_balancer
    day0_command: "{{ 'teardown' if day0_state | default('present') == 'absent' else 'provision' }}"
