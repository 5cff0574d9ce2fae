---
breaking_changes:
  - >-
    ``provision`` exits non-zero when its verdict is ``not_ready``, also for work that another team has not done yet, and
    ``junit.xml`` then has a failure. To upgrade a pipeline that provisions before that work is done, pass
    ``--skip-tags verify``, and run ``rehearse`` afterwards.
  - >-
    ``rehearse`` fails unless its verdict is ``ready``. To accept ``unproven`` as before, set ``day0_strict=false``.
  - >-
    ``provision`` with ``day0_strict=true`` fails if it verifies nothing. Remove ``day0_strict`` from runs with ``--check``,
    and from those whose tags leave out ``verify``.
  - >-
    What would break the install now fails ``provision`` and the roles, after they have done the rest of their work: a VM
    with the wrong or no MAC, network or address, or with a second, unfiltered NIC on the machine network. An MTU below
    Ironic's, and an etcd member that the description leaves out, fail ``plan`` too. Correct what the error names.
  - >-
    ``verify`` ends ``unproven``, and exits 0, for a VM that does not exist yet, a node that is switched off, or a floating
    address that waits for the installer. To fail on those as before, set ``day0_strict=true``.
  - >-
    While the cluster is up, any change that removes or repoints something that the API, ingress, a master or an etcd member
    depends on is refused, in ``--check`` too. So is such a change, or a teardown, if no address is known at which to ask. Set
    ``day0_force=true`` for a change that you intend, and keep ``endpoints.api`` in a description for ``teardown``.
  - >-
    In ``phase: running``, a new MAC for a master's VM or port is refused. Set ``phase: install`` if the cluster is not
    installed yet, or else ``day0_force=true``.
  - >-
    A run that logs in to a node is refused if the node has another IP address than the described one. Correct its ``ip``,
    or set ``day0_force=true`` if the node is about to move.
  - >-
    An Octavia load balancer in status ERROR is not replaced while it is ONLINE or DEGRADED. Ask the cloud's operator for a
    failover, or set ``day0_force=true``.
  - >-
    A module refuses a call that would delete objects of an earlier call. Add ``purge: true`` to the tasks that rely on
    that. Playbooks, roles and ``state: absent`` are not affected.
  - >-
    After a section's provider or host changes, a run removes our objects from the old place, or names it and fails, and
    ``teardown`` fails while our objects remain in a section that is now ``external`` or ``none``. Run ``provision`` once with
    the description unchanged, which stores where the objects are, and keep the output folder. That run shows one change on
    each host. To run one section on two providers, give each its own ``day0_output`` and hosts.
  - >-
    In ``phase: install``, a manifest that differs from the one that the installer has built from is an error. For a folder
    that was built with an earlier release, set ``phase: running`` if the cluster is installed, or else run once with
    ``day0_force=true``. On a running cluster, the first run gives the ``oc apply`` command for each manifest once.
  - >-
    An unknown tag fails ``provision`` and ``teardown``, unless another playbook imports them. Correct the tag.
  - >-
    Output files follow the umask. If another user reads them, run with a umask that allows it.
minor_changes:
  - "``report.json`` has ``run`` and ``removed_nodes``, and the summary names each node whose objects a run removes."
  - An error about an object of another provider or cluster name of this collection gives the command that removes it.
  - installer_manifests, assisted_cluster - new option ``installed``.
bugfixes:
  - The last run's report no longer survives a description that cannot be read, a kill or a full disk.
  - Simulated nodes that an interrupted rehearsal has left no longer count as a running cluster.
  - On the routers and NSX, an etcd node's reservation was deleted when its MAC was unknown.
  - An OpenStack port or a load balancer that is replaced is reported as removed and created, and not as updated.
  - Proxmox - the DHCP mapping of a worker that was added later stayed after its removal, and made the teardown fail.
