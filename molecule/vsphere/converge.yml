---
- name: Run the provision playbook
  ansible.builtin.import_playbook: day0.network.provision
  vars:
    started: "{{ lookup('file', '/run/lab/platform.json') | from_json }}"
    described: "{{ lookup('file', lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') ~ '/cluster.yml') | from_yaml }}"
    day0_cluster: "{{ described | combine({'platform': started.platform}) }}"
    day0_credentials: "{{ started.day0_credentials }}"
    day0_output: /run/lab/out
