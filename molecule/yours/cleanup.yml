---
- name: Run the teardown playbook
  ansible.builtin.import_playbook: day0.network.teardown
  # Molecule cleans up after a failed `create` too. A teardown would then bury the cause under errors of its own.
  when: day0_cluster is file
  vars:
    prepared: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    day0_cluster: "{{ prepared }}/cluster.json"
    day0_credentials: "{{ lookup('file', prepared ~ '/credentials.json') | from_json }}"
    day0_output: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}/day0-out/{{ lookup('env', 'MOLECULE_SCENARIO_NAME') }}/teardown"
