---
minor_changes:
  - >-
    OpenStack - ``platform.region``, and ``region`` on the modules, choose the region. The summary and ``report.json`` show it,
    and ``init`` writes it down.
  - >-
    OpenStack - ``day0_credentials.openstack`` takes an application credential, ``auth_type`` and ``region_name``.
breaking_changes:
  - >-
    OpenStack - ``OS_REGION_NAME`` now applies unless the entry in ``clouds.yaml`` has ``region_name``, and a cloud with several
    regions is refused if none is chosen. Earlier runs used the first region. Before the next run on such a cloud, set
    ``platform.region`` to the region that holds the cluster's ports.
  - >-
    OpenStack - floating addresses that an imported install-config names stay free until the installer has run, since it refuses
    attached ones. To attach them afterwards, set ``infra_id`` or ``platform.attach_floating: true``. Attached ones stay attached.
bugfixes:
  - >-
    OpenStack - ``install-config.platform.yaml`` no longer has ``loadBalancer`` for 4.13, or ``controlPlanePort`` for single-stack
    4.14, which those installers refuse as previews. It names only one subnet of each IP family.
