---
# `make docs` writes this file from the role's README and tools/generated/roles.py.
argument_specs:
  main:
    short_description: Prove that the network is ready for the cluster
    description:
      - >-
        Checks each step of the install's path, from each node that is up, from a probe host
        and from the installer's machine, and gives a verdict: C(ready), C(not_ready) or C(unproven).
        It changes nothing, and also works on a network that someone else set up. Before the
        nodes exist, only rehearse can reach C(ready).
      - The role acts once in a play, whatever the play's hosts.
      - >-
        The role tests the result, whichever provider made it. It measures from the inventory
        host that the description names as C(probe), or else from the controller. Choose a
        host on the machine network where Ansible can become root, since DHCP can be tested
        only from there.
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
        description: Whether the verdict C(unproven) fails the role too. The default is C(false).
        type: bool
      day0_credentials:
        description: >-
          The secrets for each API, as a mapping by provider (C(docs/running.md)) such as
          C({nsx: {username: ..., password: ...}}). Keep them in Ansible Vault. OpenStack
          also reads C(clouds.yaml) and the C(OS_*) variables. Without credentials, the checks
          that read the platform are skipped.
        type: raw
    examples: |
      - name: Prove that the network is ready for the cluster
        ansible.builtin.include_role:
          name: day0.network.verify
        vars:
          day0_cluster: cluster.yml
