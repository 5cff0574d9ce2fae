---
- name: Plan, compare and apply
  run_once: true
  block:
    - name: Plan
      ansible.builtin.import_tasks: plan.yml
      tags: always

    - name: Choose security_groups
      ansible.builtin.import_tasks: choose.yml
      vars:
        day0_section: security_groups
      tags: security_groups

    - name: Choose dhcp
      ansible.builtin.import_tasks: choose.yml
      vars:
        day0_section: dhcp
      tags: dhcp

    - name: Choose dns
      ansible.builtin.import_tasks: choose.yml
      vars:
        day0_section: dns
      tags: dns

    - name: Choose load_balancer
      ansible.builtin.import_tasks: choose.yml
      vars:
        day0_section: load_balancer
      tags: load_balancer

    - name: Choose sysctls
      ansible.builtin.import_tasks: choose.yml
      vars:
        day0_section: sysctls
      tags: sysctls

    - name: Compare and apply
      ansible.builtin.import_tasks: reconcile.yml
      tags: always

    - name: Verify
      ansible.builtin.include_tasks:
        file: verify.yml
        apply:
          tags: verify
      when: day0_command == 'provision'
      tags: verify
  always:
    - name: Report
      ansible.builtin.import_tasks: report.yml
      tags: always
