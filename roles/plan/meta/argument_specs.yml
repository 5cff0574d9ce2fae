---
# `make docs` writes this file from the role's README and tools/generated/roles.py.
argument_specs:
  main:
    short_description: Check a cluster description and write its plan
    description:
      - >-
        Reads the cluster's description, reports every mistake that can be found in it, and
        writes C(plan.json) with the flows, DNS records, reservations, listeners and sysctls
        that the cluster needs. It works offline, so it needs no credentials and changes no
        host.
      - The role acts once in a play, whatever the play's hosts.
      - >-
        The role calls no provider. It checks the settings of those that the description chooses.
        For each section whose provider is C(external), it writes a request to C(requests/)
        in the output folder, to hand to the team that does that work.
      - >-
        Any error fails the role. Afterwards C(day0_result.outcome) holds C(command), C(ok),
        C(summary), C(faults), C(changes), C(resources), C(output).
    author: The day0.network authors
    options:
      day0_cluster:
        description: >-
          The cluster's description, as a mapping or as the path of a YAML file such as C(cluster.yml).
          A relative path starts from the folder where the command was typed, or else from
          the playbook's.
        type: raw
        required: true
      day0_output:
        description: >-
          The folder on the controller for C(plan.json), C(report.json) and the other results.
          The default is C(day0-out/<name>.<base_domain>).
        type: str
    examples: |
      - name: Check a cluster description and write its plan
        ansible.builtin.include_role:
          name: day0.network.plan
        vars:
          day0_cluster: cluster.yml
