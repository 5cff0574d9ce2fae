---
- name: Begin
  ansible.builtin.import_tasks: begin.yml

- name: Carry out
  ansible.builtin.import_tasks: carry_out.yml
