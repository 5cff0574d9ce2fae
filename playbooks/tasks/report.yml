---
- name: Report
  day0.network.run_step:
    step: report
    command: "{{ day0_command }}"
    journal: "{{ day0_run.journal | default('') }}"
    output: "{{ day0_output | default('') }}"
  register: day0_result
