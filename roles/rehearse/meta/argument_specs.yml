---
# `make docs` writes this file from the role's README and tools/generated/roles.py.
argument_specs:
  main:
    short_description: Rehearse the install with simulated nodes
    description:
      - >-
        Does all that verify does, and simulates each node that is not up. A simulated node
        borrows the node's MAC and IP address for a moment, gets its lease, checks its path
        and listens on its ports. So the load balancer's pools and the firewalls on the way
        are proven before any machine exists. It takes nothing that is in use, and leaves
        nothing.
      - The role acts once in a play, whatever the play's hosts.
      - >-
        The role tests the result, whichever provider made it. Simulated nodes run on the
        inventory host that the description names as C(probe), or else on the controller.
        That host must be on the nodes' segment, and Ansible must be able to become root there.
        Rehearsal (C(docs/rehearse.md)) says what is borrowed, and what vSphere, Proxmox and
        OpenStack must allow.
      - >-
        With credentials for OpenStack, Proxmox or NSX, it also reads the active firewall
        rules there. A step that cannot be checked comes with the way to check it. Verification
        (C(docs/verify.md)) lists every step and check.
      - >-
        Any error fails the role. Afterwards C(day0_result.outcome) holds C(command), C(ok),
        C(verdict), C(summary), C(faults), C(changes), C(resources), C(output).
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
      day0_strict:
        description: Whether the verdict C(unproven) fails the role too. The default is C(true).
        type: bool
      day0_credentials:
        description: >-
          The secrets for each API, as a mapping by provider (C(docs/running.md)) such as
          C({nsx: {username: ..., password: ...}}). Keep them in Ansible Vault. OpenStack
          also reads C(clouds.yaml) and the C(OS_*) variables. Without credentials, the checks
          that read the platform are skipped.
        type: raw
    examples: |
      - name: Rehearse the install with simulated nodes
        ansible.builtin.include_role:
          name: day0.network.rehearse
        vars:
          day0_cluster: cluster.yml
