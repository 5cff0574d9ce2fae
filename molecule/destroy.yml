---
- name: Stop the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop every host and server
      ansible.builtin.command: python -m lab stop
      changed_when: true
