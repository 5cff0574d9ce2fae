---
breaking_changes:
  - >-
    pfSense - a run that has something to write is refused while the DHCP server or the resolver has someone else's
    unapplied changes. Apply or undo them first, or set ``day0_force``. A key without ``page-all`` now needs both
    ``api-v2-services-dhcp-server-apply-get`` and ``api-v2-services-dns-resolver-apply-get``, so grant the one it lacks.
  - >-
    OPNsense - a run that reconfigures Unbound is refused while someone else's address override is saved and not
    applied. Apply or undo it first, or set ``day0_force``.
bugfixes:
  - pfSense - every write privilege is checked before the first write, so a missing one no longer leaves changes half-written.
  - pfSense - a denial by the API's access list or allowed interfaces is no longer reported as a missing privilege.
