---
- name: MACs and kernel arguments
  hosts: localhost
  gather_facts: false
  vars:
    login:
      hostname: "{{ described.platform.address }}"
      port: "{{ described.platform.port }}"
      username: "{{ secrets.vsphere.username }}"
      password: "{{ secrets.vsphere.password }}"
      validate_certs: false
  module_defaults:
    group/community.vmware.vmware: "{{ login }}"
    group/vmware.vmware.vmware: "{{ login }}"
  tasks:
    - name: Pin each MAC
      community.vmware.vmware_guest_network:
        name: "{{ item.key }}"
        datacenter: DC0
        label: "{{ label }}"
        network_name: DC0_DVPG0
        mac_address: "{{ item.value.macs[0] }}"
      loop: "{{ vms | dict2items }}"

    - name: Keep each VM's settings
      vmware.vmware.vm_advanced_settings:
        name: "{{ item.key }}"
        settings: "{{ item.value | dict2items | rejectattr('key', 'eq', 'macs') | items2dict }}"
      loop: "{{ vms | dict2items }}"
