---
argument_specs:
  main:
    short_description: Rehearse the install with stand-in nodes
    description:
      - >-
        Does all that the role C(verify) does, with a stand-in for each node that is not up. A stand-in borrows its
        node's MAC and address, gets its lease, walks its path and listens on its ports.
      - The stand-ins live on the inventory host that the description names as C(probe), or else on the controller. That
        needs root on the nodes' segment. They take nothing that is in use, and leave nothing.
      - The role acts once in a play, whatever the play's hosts.
      - Any fault fails the role. Afterwards C(day0_result.outcome) holds C(command), C(ok), C(verdict), C(summary),
        C(faults), the number of C(changes), C(resources) and the C(output) folder.
    author: The day0.network authors
    options:
      day0_cluster:
        description: >-
          The cluster's description, as a mapping or as the path of a YAML file such as C(cluster.yml). A relative path
          starts from the folder where the command was typed, or else from the playbook's.
        type: raw
        required: true
      day0_output:
        description: >-
          The folder on the controller for C(plan.json), C(report.json) and the other results. The default is
          C(day0-out/<name>.<base_domain>).
        type: str
      day0_strict:
        description: Whether the verdict C(unproven) fails the role too. The default is C(true).
        type: bool
      day0_credentials:
        description: >-
          The secrets for each API, as a mapping such as C({nsx: {username: ..., password: ...}}). Keep them in Ansible
          Vault. OpenStack also reads C(clouds.yaml) and the C(OS_*) variables. Without them, the checks that read the
          platform are skipped.
        type: raw
    examples: |
      - name: Rehearse the install with stand-in nodes
        ansible.builtin.include_role:
          name: day0.network.rehearse
        vars:
          day0_cluster: cluster.yml
