"""Remembers the reverse zones that Designate has refused to create.

Only a write tells whether a zone can be created, since a project does not see the zones of others. So that later runs
do not write again, each refusal is stored in the cluster's forward zone. Every later release must read this format:

    <reverse zone>._day0-refused.<cluster>  TXT  "<Designate's reason>"
"""

from __future__ import annotations

import re

from ..._core.checks import openstack
from ..._core.findings import FindingError
from ..._dns.rrsets import Key

LONGEST_REASON = 200


def refusal_key(zone: str, cluster: str) -> Key:
    return Key(f"{zone}._day0-refused.{cluster}", "TXT")


def is_refusal_key(key: Key, cluster: str) -> bool:
    return key.type == "TXT" and key.name.endswith(f"._day0-refused.{cluster}")


def reason_for_refusal(error: FindingError) -> str | None:
    """Return Designate's words, fit for a TXT record, if it has refused a request. Return None for other failures."""
    finding = error.finding
    if finding.check != openstack.REQUEST_FORBIDDEN and finding.fields.get("status") not in (400, 409):
        return None
    return re.sub(r"[^A-Za-z0-9_.,:-]+", " ", str(finding.fields["reason"]))[:LONGEST_REASON].strip() or "no reason"
