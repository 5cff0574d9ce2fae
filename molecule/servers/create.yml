---
- name: Start the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Boot the hosts
      ansible.builtin.command: python -m lab hosts services services2 master0 master1 master2 worker0
      changed_when: true

    - name: Run the name servers of another team
      ansible.builtin.command:
        argv:
          - python
          - -c
          - |
            from lab.hosts import Host
            from support.name_servers import run_bind, run_powerdns
            run_bind(Host("master1"))
            run_powerdns(Host("master2"))
      changed_when: true
