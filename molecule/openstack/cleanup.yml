---
- name: Run the teardown playbook
  ansible.builtin.import_playbook: day0.network.teardown
  vars:
    day0_cluster: "{{ lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') }}/cluster.yml"
    day0_output: /run/lab/out

- name: Tear down the cluster of the UPI guide
  ansible.builtin.import_playbook: day0.network.teardown
  vars:
    day0_cluster: "{{ lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') }}/cluster-upi.yml"
    day0_output: /run/lab/upi
