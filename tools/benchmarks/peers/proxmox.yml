---
- name: Groups on VMs
  hosts: localhost
  gather_facts: false
  vars:
    api: "https://{{ described.platform.address }}:{{ described.platform.port }}/api2/json"
  module_defaults:
    group/community.proxmox.proxmox:
      api_host: "{{ described.platform.address }}"
      api_port: "{{ described.platform.port }}"
      api_user: "{{ secrets.proxmox.user }}"
      api_password: "{{ secrets.proxmox.password }}"
      validate_certs: false
    ansible.builtin.uri:
      ca_path: "{{ described.platform.ca_path }}"
      body_format: form-urlencoded
  tasks:
    - name: Keep the ipsets
      community.proxmox.proxmox_firewall:
        ip_sets: "{{ ipsets }}"

    - name: Keep each group
      community.proxmox.proxmox_cluster_firewall_security_group:
        name: "{{ item.key }}"
        rules: "{{ item.value }}"
        purge_omitted_rule_fields: true
      loop: "{{ rules | dict2items }}"

    - name: Attach a group to each VM
      community.proxmox.proxmox_firewall:
        level: vm
        vmid: "{{ item.key }}"
        rules:
          - {type: group, action: "{{ item.value.group }}", pos: 0, enable: true}
      loop: "{{ vms | dict2items }}"

    - name: Filter each NIC
      community.proxmox.proxmox_nic:
        vmid: "{{ item.key }}"
        interface: net0
        bridge: vmbr0
        mac: "{{ item.value.mac }}"
        firewall: true
      loop: "{{ vms | dict2items }}"

    - name: Sign in, since no module sets a VM's firewall options
      ansible.builtin.uri:
        url: "{{ api }}/access/ticket"
        method: POST
        body: {username: "{{ secrets.proxmox.user }}", password: "{{ secrets.proxmox.password }}"}
      register: signed_in

    - name: Turn on each VM's firewall
      ansible.builtin.uri:
        url: "{{ api }}/nodes/pve1/qemu/{{ item }}/firewall/options"
        method: PUT
        body: {enable: 1}
        headers:
          Cookie: PVEAuthCookie={{ signed_in.json.data.ticket }}
          CSRFPreventionToken: "{{ signed_in.json.data.CSRFPreventionToken }}"
      loop: "{{ vms | list }}"
