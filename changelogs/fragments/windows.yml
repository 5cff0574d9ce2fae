---
minor_changes:
  - >-
    rfc2136_records - with Kerberos, each run refreshes the cluster's records against Active Directory's scavenging, and
    a run that writes a record warns with ``dns.aging``. The playbooks write ``requests/dns.static.windows.ps1``, which
    makes the records static.
breaking_changes:
  - >-
    rfc2136_records, powerdns_records, designate_records - a reverse zone that is missing, delegated or closed to us is
    now a warning, and the other records are written. The playbooks request the PTRs in ``requests/``, and the verdict is
    not ``ready`` while they are missing. A task that calls a module directly, and must fail then, should test its
    ``findings`` for the check ``dns.external``.
bugfixes:
  - >-
    rfc2136_records - a wildcard that the server refuses, as Windows DNS does, no longer fails the other records. It
    becomes a request.
  - >-
    designate_records - a reverse zone that another project has no longer stops the forward records. A forward zone that
    is refused is named.
  - >-
    designate_records - in a shared zone, the other projects' records and delegations are now seen, and the wait for the
    DNS servers no longer fails with 403.
  - >-
    designate_records - a teardown now removes the records from a zone that is shared or has a zone below it, and keeps
    that zone.
  - >-
    designate_records - the quotas ``recordset_records`` and ``zone_records`` are now compared with the number of values,
    before any write.
