---
- name: Look at the description again
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make sure that it is the one that was read at create
      ansible.builtin.command: python -m yours unchanged
      changed_when: false
