---
- name: Decide what is next, and do the work on APIs
  day0.network._step:
    step: advance
  run_once: "{{ __day0_once }}"
  register: __day0_wave

# A `when` would show as a skipped task.
- name: See whether hosts have work left
  ansible.builtin.include_tasks: "{{ 'run_batches.yml' if __day0_wave.batches | default({}) else 'no_more.yml' }}"
  run_once: false
