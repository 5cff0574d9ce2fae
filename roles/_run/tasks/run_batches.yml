---
# The next step reports a batch that fails. It must not fail the host of the play that happened to run it.
- name: "{{ __day0_wave.title }}"
  day0.network._batch:
    file: "{{ __day0_batch.file }}"
  loop: "{{ __day0_wave.batches[inventory_hostname] | default([{'host': 'localhost', 'file': '', 'label': 'nothing to do'}]) }}"
  loop_control:
    loop_var: __day0_batch
    label: "{{ __day0_batch.label }}"
  delegate_to: "{{ __day0_batch.host }}"
  become: true
  run_once: "{{ __day0_once and __day0_wave.is_for_the_caller }}"
  ignore_errors: true  # noqa: ignore-errors

- name: Advance
  ansible.builtin.import_tasks: advance.yml
