---
argument_specs:
  main:
    short_description: Publish the cluster's DNS records
    description:
      - >-
        Publishes the records that the cluster needs: C(api), on OpenShift also C(api-int) and C(*.apps), each node's
        name, and the reverse records of their addresses.
      - The key C(dns.provider) of the description chooses who does the work. It takes C(dnsmasq), C(bind), C(rfc2136),
        C(powerdns), C(designate), C(pfsense), C(opnsense), C(external) to leave it to another team, or C(none). The
        default is C(external).
      - C(dns.ttl) sets the records' TTL, and C(extra_records) adds records of your own. With C(dnsmasq) and C(bind),
        C(dns.forwarders) names the resolvers for all other names.
      - "C(dns.bind_view) names the view of a BIND that has views. C(dns.reverse: false) turns the PTRs into a request."
      - The role acts once in a play, whatever the play's hosts. It compares first, refuses before it writes if
        something is in the way, and writes only what differs. C(--check --diff) shows what it would do.
      - Any fault fails the role. Afterwards C(day0_result.outcome) holds C(command), C(ok), C(summary), C(faults), the
        number of C(changes), C(resources) and the C(output) folder.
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
      day0_state:
        description: >-
          With V(present), the role makes what the description asks for, and removes what it made earlier and is no
          longer asked for. With V(absent), it removes all that it made for this cluster, and nothing else.
        type: str
        choices: [present, absent]
        default: present
      day0_credentials:
        description: >-
          The secrets for each API, as a mapping such as
          C({rfc2136: {key_name: ..., key_secret: ..., key_algorithm: hmac-sha256}}). Keep them in Ansible Vault.
          OpenStack also reads C(clouds.yaml) and the C(OS_*) variables.
        type: raw
      day0_force:
        description: >-
          While the cluster is up, the role refuses to remove or repoint anything that the API,
          ingress, a master or an etcd member depends on.
          Set this to V(true) to do so anyway. It also allows removing what was made for nodes
          when their list or inventory group is empty, and hiding names that resolve upstream.
        type: bool
        default: false
    examples: |
      - name: Publish the cluster's DNS records
        ansible.builtin.include_role:
          name: day0.network.dns
        vars:
          day0_cluster: cluster.yml
