---
argument_specs:
  main:
    short_description: Check a cluster description and write its plan
    description:
      - Reads the description offline, reports every mistake that can be seen on paper, and writes plan.json.
      - Acts once in a play, on the hosts that the description names.
    author: The day0.network authors
    options:
      day0_cluster:
        description: The cluster's description, as a mapping or as a path relative to where the command was typed.
        type: raw
        required: true
      day0_output:
        description: Folder for C(plan.json) and C(report.json). The default is C(day0-out/<name>.<base_domain>).
        type: str
    examples: |
      - name: Check a cluster description and write its plan
        ansible.builtin.include_role:
          name: day0.network.plan
        vars:
          day0_cluster: cluster.yml
