---
- name: Run the provision playbook
  ansible.builtin.import_playbook: day0.network.provision
  vars:
    day0_cluster: "{{ lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') }}/cluster.yml"
    day0_output: /run/lab/out
