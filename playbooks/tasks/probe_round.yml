---
- name: Plan how to {{ day0_round }}
  day0.network.run_step:
    step: next_probes
    journal: "{{ day0_run.journal }}"
  register: day0_probes

- name: Now {{ day0_round }}
  ansible.builtin.include_role:
    name: day0.network.delegate
    rolespec_validate: false
  vars:
    day0_step: probe
    day0_targets: "{{ day0_probes.targets | default([]) }}"
  when: day0_targets | length > 0
