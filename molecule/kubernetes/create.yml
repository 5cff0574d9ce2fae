---
- name: Start the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Boot the services host and the nodes
      ansible.builtin.command: python -m lab {{ item }}
      loop: [hosts services, nodes master0 master1 worker0]
      changed_when: true
