---
- name: Plan
  # Under --limit, `localhost` alone would match nothing, and the run would look green.
  hosts: "{{ 'all:localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Begin
      ansible.builtin.import_role:
        name: day0.network._run
        tasks_from: begin
      vars:
        __day0_command: teardown
        __day0_parts: [security_groups, dhcp, dns, load_balancer, sysctls]
        __day0_is_playbook: true
      tags: always

    - name: Choose the parts by their tags
      ansible.builtin.meta: end_play  # only so that --list-tags shows them; `noop` warns under a `when`
      tags: [security_groups, dhcp, dns, load_balancer, sysctls]

- name: Remove what provision made
  hosts: "{{ 'all:localhost' if ansible_limit is defined else ['localhost'] + hostvars.localhost.__day0_begun.hosts | default([]) }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Carry out
      ansible.builtin.import_role:
        name: day0.network._run
        tasks_from: carry_out
      tags: always
