---
# `run_once` alone would repeat for each `serial` batch.
- name: Act once in this play
  run_once: true
  when: ansible_play_hosts_all | select('in', ansible_play_hosts) | first in ansible_play_batch
  block:
    - name: Plan
      ansible.builtin.import_tasks: plan.yml

    - name: Act on the section
      when: day0_command in ['provision', 'teardown']
      block:
        - name: Choose the section
          ansible.builtin.import_tasks: choose.yml

        - name: Compare and apply
          ansible.builtin.import_tasks: reconcile.yml

    - name: Verify
      ansible.builtin.include_tasks: verify.yml
      when: day0_command == 'verify'
  always:
    - name: Report
      ansible.builtin.import_tasks: report.yml
