---
# Ansible tries a `run_once` task on the first host alone. An include finds the first host that the caller's `when` lets in.
- name: Join the run
  ansible.builtin.include_tasks: steps.yml
