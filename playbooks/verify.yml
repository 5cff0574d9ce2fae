---
- name: Prove that the network is ready
  # Under --limit, `localhost` alone would match nothing, and the run would look green.
  hosts: "{{ 'all:localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars:
    day0_command: verify
    day0_refused_limit: "{{ ansible_limit | default('') }}"
  tasks:
    - name: Plan, verify and report
      run_once: true
      tags: always
      block:
        - name: Plan
          ansible.builtin.import_tasks: tasks/plan.yml

        - name: Verify
          ansible.builtin.import_tasks: tasks/verify.yml
      always:
        - name: Report
          ansible.builtin.import_tasks: tasks/report.yml
