---
- name: Go through the waves, and report whatever happens
  vars:
    __day0_once: "{{ __day0_begun.in_step | default(true) }}"
  block:
    - name: Advance
      ansible.builtin.import_tasks: advance.yml
  always:
    - name: Write the report
      day0.network._step:
        step: report
      run_once: "{{ __day0_once }}"
      register: day0_result

    - name: End in failure if there is an error
      ansible.builtin.assert:
        that: day0_result.outcome.ok | default(true)
        fail_msg: "{{ day0_result.outcome.summary | default('') }}. See above."
        quiet: true
      run_once: "{{ __day0_once }}"
