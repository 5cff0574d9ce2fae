---
- name: Copy two files to each node
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Copy the first
      ansible.builtin.copy:
        content: "first\n"
        dest: /etc/first.conf
        mode: "0644"

    - name: Copy the second
      ansible.builtin.copy:
        content: "second\n"
        dest: /etc/second.conf
        mode: "0644"
