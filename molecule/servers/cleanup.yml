---
- name: Make the clusters absent, with the roles
  hosts: localhost
  gather_facts: false
  vars_files: [clusters.yml]
  tasks:
    - name: Run a role for a cluster
      ansible.builtin.include_role:
        name: "day0.network.{{ item.1 }}"
      vars:
        day0_cluster: "{{ item.0 }}"
        day0_output: /run/lab/out
        day0_state: absent
      loop: "{{ clusters | product(['security_groups', 'dhcp', 'dns', 'load_balancer']) | list }}"
      loop_control:
        label: "{{ item.0.name }} {{ item.1 }}"
