"""Documents the module powerdns_records. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import ModuleDoc
from .provider import PowerDnsProvider

MODULES = [
    ModuleDoc(
        name="powerdns_records",
        provider=PowerDnsProvider,
        short_description="Keep a cluster's DNS records in PowerDNS",
        description=[
            "Puts the cluster's records into zones that already exist on the server. It finds the zone for each name "
            "by itself, and fails if there is none. PTR records that the server does not take are only named in a "
            "warning.",
            "It also writes TXT records at C(_day0.<cluster>) and C(_day0-<n>.<cluster>), which list the records "
            "that it owns. The key must be allowed to write those too.",
            "Where a zone has no SOA-EDIT-API, the module raises its serial with each change, so that secondaries "
            "follow.",
        ],
        version_added="0.1.0",
        requirements=["requests"],
        examples="""
            - name: Keep a cluster's DNS records in PowerDNS
              day0.network.powerdns_records:
                cluster: okd.example.com
                url: http://10.0.0.2:8081
                validate_certs: false  # accepts plain HTTP; prefer an HTTPS proxy in front of PowerDNS
                api_key: "{{ powerdns_key }}"
                records:
                  - {name: api.okd.example.com, type: A, value: 10.0.0.2}
                  - {name: "*.apps.okd.example.com", type: A, value: 10.0.0.2}
        """,
    ),
]
