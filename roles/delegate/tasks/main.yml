---
- name: Go and {{ day0_step }}
  day0.network.run_step:
    step: "{{ day0_step }}"
    journal: "{{ day0_run.journal }}"
    target: "{{ day0_target }}"
  delegate_to: "{{ day0_target.host | default('localhost', true) }}"
  become: true
  loop: "{{ day0_targets }}"
  loop_control:
    loop_var: day0_target
    label: "{{ day0_target.label }}"
