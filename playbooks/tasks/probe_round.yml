---
- name: Plan how to {{ day0_round }}
  day0.network.run_step:
    step: next_probes
    journal: "{{ day0_run.journal }}"
  register: day0_probes

- name: Go and {{ day0_round }}
  day0.network.run_step:
    step: probe
    journal: "{{ day0_run.journal }}"
    target: "{{ day0_target }}"
  delegate_to: "{{ day0_target.host | default('localhost', true) }}"
  become: true
  loop: "{{ day0_probes.targets | default([]) }}"
  loop_control:
    loop_var: day0_target
    label: "{{ day0_target.label }}"
