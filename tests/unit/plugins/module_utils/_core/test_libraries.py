"""A library that is too old is refused, with the version that is needed."""

import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import libraries
from ansible_collections.day0.network.plugins.module_utils._core.checks import api
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError

REQUIREMENTS = Path(__file__).parents[5] / "requirements.txt"
LOGIN = {"cluster": "okd.example.com", "address": "127.0.0.1", "port": 9, "username": "a", "user": "a", "password": "b"}
PARAMS = defaultdict(lambda: None, LOGIN)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Return a function that makes a library look installed in some version, as a distribution's package does."""

    def install(name, version):
        (tmp_path / f"{name}-{version}.egg-info").write_text(f"Name: {name}\nVersion: {version}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install


@pytest.mark.parametrize(
    ("name", "installed", "needed", "module", "use"),
    [
        ("pyvmomi", "6.7.1", "8.0", "_providers.vsphere.vcenter", lambda it: it.session(PARAMS).__enter__()),
        ("openstacksdk", "0.101.0", "1.0", "_providers.openstack.client", lambda it: it.OpenStackCloud(PARAMS)),
        ("proxmoxer", "1.2.0", "2.0", "_providers.proxmox.client", lambda it: it.ProxmoxClient(PARAMS)),
        ("requests", "2.22.0", "2.25", "_core.transport", lambda it: it.require_requests()),
        ("requests", "2.32.2", "2.32.3", "_core.transport", lambda it: it.require_requests()),
        ("gssapi", "1.5.1", "1.6", "_providers.rfc2136.kerberos", lambda it: it.require_gssapi()),
        ("krb5", "0.2.0", "0.3", "_providers.rfc2136.kerberos", lambda it: it._copy_users_tickets(None, "")),
        (
            *("dnspython", "2.1.0", "2.3", "_providers.rfc2136.provider"),
            lambda it: list(it.Rfc2136Provider(PARAMS).current_items()),
        ),
    ],
)
def test_provider_names_the_version_that_it_needs(install, name, installed, needed, module, use):
    provider = import_module(f"ansible_collections.day0.network.plugins.module_utils.{module}")
    install(name, installed)
    with pytest.raises(FindingError) as raised:
        use(provider)
    finding = raised.value.finding
    assert (finding.check, finding.subjects) == (api.LIBRARY_TOO_OLD, (name,))
    assert (finding.fields["installed"], finding.fields["needed"]) == (installed, needed)


@pytest.mark.parametrize("version", ["2.3", "2.3.0", "2.10.0", "10.0.0.dev1"])
def test_versions_are_compared_as_numbers(install, version):
    install("dnspython", version)
    assert libraries.require_version("dnspython") is None


def test_bounds_are_those_of_the_requirements_file():
    text = REQUIREMENTS.read_text()
    bounds = dict(re.findall(r"([\w-]+)>=([\d.]*\d)", text))
    del bounds["charset-normalizer"]  # no provider uses it
    assert bounds == libraries.OLDEST_VERSIONS
    assert re.findall(r"!=([\d.]+)", text) == list(libraries.FIXED_VERSIONS["requests"])
