---
- name: Run the provision playbook
  ansible.builtin.import_playbook: day0.network.provision
  vars:
    described: "{{ lookup('file', lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') ~ '/cluster.yml') | from_yaml }}"
    firewall: {security_groups: {provider: "{{ lookup('env', 'FIREWALL', default='nftables') }}"}}
    day0_cluster: "{{ described | combine(firewall, recursive=true) }}"
    day0_output: /run/lab/out
