"""Documents the module rfc2136_records. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import ModuleDoc
from .provider import Rfc2136Provider

MODULES = [
    ModuleDoc(
        name="rfc2136_records",
        provider=Rfc2136Provider,
        short_description="Keep a cluster's DNS records by dynamic update",
        description=[
            "Puts the cluster's records into zones that already exist on the server. It finds the zone for each name "
            "by itself, and fails if there is none. PTR records and wildcards that the server does not take are only "
            "named in a warning.",
            "It also writes TXT records at C(_day0.<cluster>) and C(_day0-<n>.<cluster>), which list the records "
            "that it owns. The key or account must be allowed to write those too.",
            "Updates are signed with a TSIG key (O(key_name) and O(key_secret)), or with Kerberos (O(principal)), "
            "which Active Directory needs. Kerberos is tested against Samba, and not against Windows.",
        ],
        version_added="0.1.0",
        requirements=[
            "dnspython",
            "gssapi, with MIT Kerberos, for O(principal)",
            "krb5, for O(principal) with neither O(password) nor O(keytab)",
        ],
        examples="""
            - name: Keep a cluster's DNS records by dynamic update
              day0.network.rfc2136_records:
                cluster: okd.example.com
                address: 10.0.0.2
                key_name: "{{ tsig_name }}"
                key_secret: "{{ tsig_secret }}"
                records:
                  - {name: api.okd.example.com, type: A, value: 10.0.0.2}
                  - {name: "*.apps.okd.example.com", type: A, value: 10.0.0.2}
        """,
    ),
]
