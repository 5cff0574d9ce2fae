---
- name: Include {{ day0_section }}
  day0.network.run_step:
    step: choose
    journal: "{{ day0_run.journal }}"
    section: "{{ day0_section }}"
