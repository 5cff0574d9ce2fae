---
- name: Find the providers and their hosts
  day0.network.run_step:
    step: select
    journal: "{{ day0_run.journal }}"
  register: day0_selected

- name: Compare
  day0.network.run_step:
    step: compare
    journal: "{{ day0_run.journal }}"
    target: "{{ day0_target }}"
  delegate_to: "{{ day0_target.host | default('localhost', true) }}"
  become: true
  loop: "{{ day0_selected.targets | default([]) }}"
  loop_control:
    loop_var: day0_target
    label: "{{ day0_target.label }}"

- name: Go on only if nothing was refused
  day0.network.run_step:
    step: decide
    journal: "{{ day0_run.journal }}"
  register: day0_differing

- name: Apply
  day0.network.run_step:
    step: apply
    journal: "{{ day0_run.journal }}"
    target: "{{ day0_target }}"
  delegate_to: "{{ day0_target.host | default('localhost', true) }}"
  become: true
  loop: "{{ day0_differing.targets | default([]) }}"
  loop_control:
    loop_var: day0_target
    label: "{{ day0_target.label }}"
