---
- name: Start the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the cloud
      ansible.builtin.command: python -m lab cloud
      changed_when: true
