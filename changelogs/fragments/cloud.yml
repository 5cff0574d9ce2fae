---
minor_changes:
  - >-
    designate_records - a run now waits until each DNS server of a zone answers with the change. If the controller cannot
    reach such a server, the run goes on and reports ``dns.not_served`` as not checked.
  - >-
    rfc2136_records - a ``principal`` with neither a password nor a keytab now needs the Python package ``krb5`` beside
    ``gssapi``, to read the ticket that ``kinit`` left.
bugfixes:
  - >-
    openstack_security_groups - adding ``infra_id`` to a cluster without workers no longer fails with a false
    ``security_groups.concurrent``.
