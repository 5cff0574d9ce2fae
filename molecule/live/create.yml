---
- name: Give the cluster a scratch name
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Forget where an earlier test made its objects
      ansible.builtin.file:
        path: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}/day0-out/{{ lookup('env', 'MOLECULE_SCENARIO_NAME') }}/provision/state"
        state: absent

    - name: Read the description in DAY0_CLUSTER
      ansible.builtin.command: python -m yours live
      register: restated
      changed_when: true

    - name: Say how this run differs from the real thing
      ansible.builtin.debug:
        var: restated.stdout_lines
