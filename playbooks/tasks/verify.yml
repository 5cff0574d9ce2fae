---
- name: Choose verification
  ansible.builtin.import_tasks: choose.yml
  vars:
    day0_section: verify

- name: Read the platform
  ansible.builtin.import_tasks: probe_round.yml
  vars:
    day0_round: read the platform

- name: Probe the network
  ansible.builtin.import_tasks: probe_round.yml
  vars:
    day0_round: probe the network

- name: Measure between the nodes
  ansible.builtin.import_tasks: probe_round.yml
  vars:
    day0_round: measure between the nodes
