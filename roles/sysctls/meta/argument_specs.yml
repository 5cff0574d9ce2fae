---
# `make docs` writes this file from the role's README and tools/generated/roles.py.
argument_specs:
  main:
    short_description: Give the nodes the kernel settings that their CNI needs
    description:
      - >-
        Gives the nodes the kernel settings and kernel modules that their CNI needs, such
        as C(net.ipv4.ip_forward). Running nodes get them directly. For nodes that do not
        exist before the install, they become manifests.
      - >-
        The role acts once in a play, whatever the play's hosts. It compares first, refuses
        before it writes if something is in the way, and writes only what differs. C(--check
        --diff) shows what it would do.
      - >-
        C(sysctls.provider) in the description chooses who does the work. The default is C(machine_config)
        for OpenShift 4 and OKD, C(talos) for Talos, and otherwise C(host).
      - C(sysctls.extra) adds settings of your own, by name.
      - >-
        To change the provider, first run the role with the old one and C(day0_state: absent).
        Providers (C(docs/providers.md)) has the limits of each.
      - >-
        The providers are C(host), C(machine_config), C(talos), C(external) to leave the work
        to another team, and C(none).
      - >-
        Any error fails the role. Afterwards C(day0_result.outcome) holds C(command), C(ok),
        C(summary), C(faults), C(changes), C(not_written), C(resources), C(output).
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
      day0_state:
        description: >-
          With C(present), the role makes what the description asks for, and removes what
          it made earlier and is no longer asked for. With C(absent), it removes all that
          it made for this cluster, and nothing else.
        type: str
        choices:
          - present
          - absent
        default: present
      day0_credentials:
        description: >-
          The secrets for each API, as a mapping by provider (C(docs/running.md)) such as
          C({nsx: {username: ..., password: ...}}). Keep them in Ansible Vault. OpenStack
          also reads C(clouds.yaml) and the C(OS_*) variables.
        type: raw
      day0_force:
        description: >-
          While the cluster is up, the role refuses to remove or repoint anything that the
          API, ingress, a master or an etcd member depends on. Set this to C(true) to do so
          anyway.
        type: bool
        default: false
    examples: |
      - name: Give the nodes the kernel settings that their CNI needs
        ansible.builtin.include_role:
          name: day0.network.sysctls
        vars:
          day0_cluster: cluster.yml
