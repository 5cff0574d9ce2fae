---
- name: Work from the controller
  day0.network._step:
    step: advance
  run_once: "{{ __day0_once }}"
  register: __day0_wave

- name: Go to the hosts
  ansible.builtin.include_tasks: visit.yml
  run_once: false
  when: __day0_wave.shares | default({}) | length > 0
