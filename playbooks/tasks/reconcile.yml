---
- name: Find the providers and their hosts
  day0.network.run_step:
    step: select
    journal: "{{ day0_run.journal }}"
  register: day0_selected

- name: Compare
  ansible.builtin.include_role:
    name: day0.network.delegate
    rolespec_validate: false
  vars:
    day0_step: compare
    day0_targets: "{{ day0_selected.targets | default([]) }}"

- name: Go on only if nothing was refused
  day0.network.run_step:
    step: decide
    journal: "{{ day0_run.journal }}"
  register: day0_differing

- name: Apply
  ansible.builtin.include_role:
    name: day0.network.delegate
    rolespec_validate: false
  vars:
    day0_step: apply
    day0_targets: "{{ day0_differing.targets | default([]) }}"
  when: day0_targets | length > 0
