---
argument_specs:
  main:
    short_description: Give the nodes the kernel settings that their CNI needs
    description:
      - Sets them on running nodes, or delivers manifests for nodes that do not exist yet.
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
      day0_state:
        description: V(absent) removes what this role made, and nothing else.
        type: str
        choices: [present, absent]
        default: present
      day0_credentials:
        description: Secrets by provider, fit for Vault. OpenStack also reads C(clouds.yaml) and the C(OS_*) variables.
        type: raw
      day0_force:
        description: Tear down, drop a master or bring bootstrap back although the API answers, or take a port from a server.
        type: bool
        default: false
    examples: |
      - name: Give the nodes the kernel settings that their CNI needs
        ansible.builtin.include_role:
          name: day0.network.sysctls
        vars:
          day0_cluster: cluster.yml
