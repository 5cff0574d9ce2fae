---
- name: Groups with their rules inline, and ports
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/openstack.cloud.openstack:
      cloud: "{{ described.platform.cloud }}"
  tasks:
    - name: Make the groups, so that rules can name them
      openstack.cloud.security_group:
        name: "{{ item }}"
      loop: "{{ rules | list }}"

    - name: Keep each group's rules
      openstack.cloud.security_group:
        name: "{{ item.key }}"
        security_group_rules: "{{ item.value }}"
      loop: "{{ rules | dict2items }}"

    - name: Keep each port
      openstack.cloud.port:
        name: "{{ item.key }}"
        network: site
        fixed_ips:
          - ip_address: "{{ item.value[0] }}"
        mac_address: "{{ item.value[1] }}"
        security_groups: "{{ item.value[2] }}"
      loop: "{{ ports | dict2items }}"
