---
- name: Read the description and write the plan
  day0.network.run_step:
    step: plan
    command: "{{ day0_command }}"
    cluster: "{{ day0_cluster | default('') }}"
    output: "{{ day0_output | default('') }}"
    force: "{{ day0_force | default(false) }}"
    limit: "{{ day0_refused_limit | default('') }}"
  register: day0_run
