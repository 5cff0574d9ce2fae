---
- name: Give the cluster a scratch name
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the description in DAY0_CLUSTER
      ansible.builtin.command: python -m yours live
      register: restated
      changed_when: true

    - name: Say how this run differs from the real thing
      ansible.builtin.debug:
        var: restated.stdout_lines
