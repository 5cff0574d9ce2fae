---
- name: Read the description and write the plan
  day0.network._step:
    step: begin
    command: "{{ __day0_command }}"
    parts: "{{ __day0_parts }}"
    is_playbook: "{{ __day0_is_playbook | default(false) }}"
  run_once: true
  register: __day0_begun
