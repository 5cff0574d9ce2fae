"""Credentials whose form is wrong are refused before the server is contacted."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dns_updates
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._providers.rfc2136.credentials import signer_for

WITH_PASSWORD = {"principal": "day0@EXAMPLE.COM", "password": "Canary", "keytab": None}


@pytest.mark.parametrize(
    ("changed", "check", "fields"),
    [
        ({"principal": "CORP\\day0"}, dns_updates.PRINCIPAL_WITHOUT_REALM, {"user": "day0"}),
        ({"principal": None}, dns_updates.CREDENTIALS_INCOMPLETE, {"options": ("principal",)}),
        ({"password": ""}, dns_updates.CREDENTIAL_EMPTY, {"option": "password"}),
        ({"keytab": "/missing"}, dns_updates.PASSWORD_AND_KEYTAB, {}),
        ({"keytab": "/missing", "password": None}, dns_updates.KEYTAB_UNREADABLE, {}),
        ({"key_name": "lab"}, dns_updates.KEY_MIXED_WITH_KERBEROS, {"options": ("key_name", "principal", "password")}),
    ],
)
def test_credentials_that_cannot_work_are_explained(changed, check, fields):
    with pytest.raises(FindingError) as raised:
        signer_for(WITH_PASSWORD | changed, server=None, look_up=None)
    finding = raised.value.finding
    assert (finding.check, finding.fields) == (check, fields)
    assert "Canary" not in str(finding.as_json())
