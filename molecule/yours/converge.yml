---
- name: Refuse a description that has changed
  ansible.builtin.import_playbook: unchanged.yml

- name: Run the provision playbook
  ansible.builtin.import_playbook: day0.network.provision
  vars:
    prepared: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    day0_cluster: "{{ prepared }}/cluster.json"
    day0_credentials: "{{ lookup('file', prepared ~ '/credentials.json') | from_json }}"
    day0_output: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}/day0-out/{{ lookup('env', 'MOLECULE_SCENARIO_NAME') }}/provision"
