---
- name: Remove what provision made
  # Under --limit, `localhost` alone would match nothing, and the run would look green.
  hosts: "{{ 'all:localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars:
    day0_command: teardown
    day0_refused_limit: "{{ ansible_limit | default('') }}"
  tasks:
    - name: Run every section
      ansible.builtin.import_tasks: tasks/every_section.yml
