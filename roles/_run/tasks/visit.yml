---
# A stop that fails is reported by the next step. It must not fail the host that happened to make it.
- name: "{{ __day0_wave.title }}"
  day0.network._visit:
    stop: "{{ __day0_ticket.file }}"
  loop: "{{ __day0_wave.shares[inventory_hostname] | default([{'host': 'localhost', 'file': '', 'label': 'nothing to do'}]) }}"
  loop_control:
    loop_var: __day0_ticket
    label: "{{ __day0_ticket.label }}"
  delegate_to: "{{ __day0_ticket.host }}"
  become: true
  run_once: "{{ __day0_once and __day0_wave.is_for_the_caller }}"
  ignore_errors: true  # noqa: ignore-errors

- name: Advance
  ansible.builtin.import_tasks: advance.yml
