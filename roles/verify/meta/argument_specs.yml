---
argument_specs:
  main:
    short_description: Prove that the network is ready for the cluster
    description:
      - Probes DNS, DHCP, the rules in force, the load balancer and running nodes. It changes nothing.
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
      day0_credentials:
        description: Secrets by provider, to read the platform. Without them that part is skipped.
        type: raw
    examples: |
      - name: Prove that the network is ready for the cluster
        ansible.builtin.include_role:
          name: day0.network.verify
        vars:
          day0_cluster: cluster.yml
