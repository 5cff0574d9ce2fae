---
- name: Make the network, before the installer has an id
  ansible.builtin.import_playbook: day0.network.provision
  vars: &upi
    day0_cluster: "{{ lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') }}/cluster-upi.yml"
    day0_output: /run/lab/upi

- name: Simulate `openshift-install create ignition-configs`
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the installer's folder
      ansible.builtin.file:
        path: /run/lab/install
        state: directory
        mode: "0755"

    - name: Write its metadata
      ansible.builtin.copy:
        dest: /run/lab/install/metadata.json
        content: '{"clusterName": "upi", "infraID": "upi-x7k2p"}'
        mode: "0644"

- name: Provision again
  ansible.builtin.import_playbook: day0.network.provision
  vars: *upi
