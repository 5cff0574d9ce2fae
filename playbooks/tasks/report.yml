---
- name: Report
  day0.network.run_step:
    step: report
    command: "{{ day0_command }}"
    journal: "{{ day0_run.journal | default('') }}"
    output: "{{ day0_output | default('') }}"
  register: day0_result

- name: Publish the result
  ansible.builtin.set_stats:
    data:
      day0_results: "{{ {day0_result.cluster: day0_result.outcome} }}"

- name: Fail on a fault
  ansible.builtin.fail:
    msg: "{{ day0_result.outcome.summary }}. See above."
  when: not day0_result.outcome.ok
