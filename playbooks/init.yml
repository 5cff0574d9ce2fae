---
- name: Start a description from what exists
  # Under --limit, `localhost` alone would match nothing, and the run would look green.
  hosts: "{{ 'all:localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Read what exists, and write the description
      day0.network._init:
      run_once: true  # noqa: run-once[task]
      tags: always
