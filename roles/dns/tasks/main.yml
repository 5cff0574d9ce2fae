---
- name: Publish the cluster's DNS records
  ansible.builtin.import_tasks: ../../../playbooks/tasks/one_section.yml
  vars:
    day0_section: dns
    day0_command: "{{ 'teardown' if day0_state | default('present') == 'absent' else 'provision' }}"
