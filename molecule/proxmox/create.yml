---
- name: Start the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Boot the hosts
      ansible.builtin.command: python -m lab hosts services master0 master1 master2 worker0 worker1 worker2
      changed_when: true

    - name: Give the controller and the nodes the resolver that DHCP would
      ansible.builtin.command: python -m lab resolver 10.0.0.2 master0 master1 master2 worker0 worker1 worker2
      changed_when: true

    - name: Start the platform
      ansible.builtin.command: python -m support.platforms proxmox
      changed_when: true
