---
- name: Build a lab that matches the description
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the description in DAY0_CLUSTER
      ansible.builtin.command: python -m yours lab
      register: restated
      changed_when: true

    - name: Say how this run differs from the real thing
      ansible.builtin.debug:
        var: restated.stdout_lines
