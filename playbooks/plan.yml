---
- name: Check the description and write the plan
  # Under --limit, `localhost` alone would match nothing, and the run would look green.
  hosts: "{{ 'all:localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Plan and report
      ansible.builtin.import_role:
        name: day0.network._run
      vars:
        __day0_command: plan
        __day0_parts: []
        __day0_is_playbook: true
      tags: always
