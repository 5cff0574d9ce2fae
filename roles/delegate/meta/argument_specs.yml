---
argument_specs:
  main:
    short_description: Internal step of this collection's playbooks and roles
    description:
      - Private, and free to change in any release. Use the playbooks or the other roles.
    author: The day0.network authors
    options: {}
    examples: |
      - name: Use another role instead
        ansible.builtin.include_role:
          name: day0.network.plan
        vars:
          day0_cluster: cluster.yml
