"""What a release leaves on platforms and hosts, as literals. Add a case for a new format, and never edit an old one."""

import json
from types import SimpleNamespace

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._core.ownership import OwnershipMarker
from ansible_collections.day0.network.plugins.module_utils._core.reconcile import reconcile
from ansible_collections.day0.network.plugins.module_utils._dns.indexed import IndexedDnsProvider, RRset
from ansible_collections.day0.network.plugins.module_utils._dns.rrsets import Key
from ansible_collections.day0.network.plugins.module_utils._host import files, state
from ansible_collections.day0.network.plugins.module_utils._host.firewall import table
from ansible_collections.day0.network.plugins.module_utils._providers.dnsmasq.dhcp import DnsmasqDhcp
from ansible_collections.day0.network.plugins.module_utils._providers.proxmox import names
from ansible_collections.day0.network.plugins.module_utils._providers.proxmox.state import ProxmoxState, SavedSetting

CLUSTER = "okd.example.com"


def test_ownership_markers_are_read():
    marker = OwnershipMarker(CLUSTER)
    assert marker.note_in("day0:1:okd.example.com control_plane master0") == "control_plane master0"
    assert marker.owns(files.first_comment("# day0:1:okd.example.com\nport=0\n"))
    assert not marker.owns("day0:1:okd.example.com.test")
    assert OwnershipMarker(f"{'a' * 60}.{'b' * 60}").owns(f"day0:1:{'a' * 60}.{'b' * 32}-0f7ea3f7e248c608")


def test_newer_marker_is_refused_unless_it_is_another_clusters():
    with pytest.raises(FindingError, match="newer release"):
        OwnershipMarker(CLUSTER).owns("day0:2:okd.example.com")
    assert not OwnershipMarker(CLUSTER).owns("day0:2:other.example.com")


def test_object_names_stay_the_same():
    made = (names.object_name(CLUSTER, "notes"), names.vnet_name(CLUSTER), table.table_name(CLUSTER))
    assert made == ("d0-e1539938-notes", "ne153993", "day0_e1539938")


def test_saved_settings_in_proxmox_are_read():
    responses = {
        "/cluster/firewall/groups": [{"group": "notes"}],
        "/cluster/firewall/groups/notes": [
            {"pos": 0, "comment": "day0:1:okd.example.com vm=110 net0.tag=>7"},
            {"pos": 1, "comment": "day0:1:okd.example.com vm=110 config.ipconfig0=ip=dhcp>ip=10.0.0.10/24"},
            {"pos": 2, "comment": "day0:1:okd.example.com vm=110 config.searchdomain=a.test%20b.test>c.test"},
        ],
    }
    api = SimpleNamespace(has_privilege=lambda *_: True, get=responses.get)
    assert ProxmoxState(api, OwnershipMarker(CLUSTER), "notes").all == [
        SavedSetting(110, "net0.tag", "", "7"),
        SavedSetting(110, "config.ipconfig0", "ip=dhcp", "ip=10.0.0.10/24"),
        SavedSetting(110, "config.searchdomain", "a.test b.test", "c.test"),
    ]


def test_teardown_finds_its_records_by_the_dns_index():
    unmanaged = {Key("www.okd.example.com", "A"): ["10.0.0.80"]}
    entries = ["A api.okd.example.com cb5f37b4", "A master0.okd.example.com ebb856ca control_plane"]
    zone = unmanaged | {
        Key("_day0.okd.example.com", "TXT"): ["day0:1:okd.example.com shards=1"],
        Key("_day0-0.okd.example.com", "TXT"): entries,
        Key("api.okd.example.com", "A"): ["10.0.0.2"],
        Key("master0.okd.example.com", "A"): ["10.0.0.10"],
    }

    class InMemory(IndexedDnsProvider):
        def zone_of(self, name):
            return "example.com"

        def read(self, key):
            return {key: RRset(zone[key], 300)} if key in zone else {}

        def write(self, name, writes):
            zone.update(writes)

    result = reconcile(InMemory({"cluster": CLUSTER, "state": "absent", "force": False, "ttl": 300}), check_mode=False)
    assert result["facts"]["roles"] == {"master0.okd.example.com": "control_plane"}
    assert {key: values for key, values in zone.items() if values} == unmanaged


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Return a function that reads a cluster's state on a host from a text, in the folder of the first releases."""
    monkeypatch.setattr(state, "FORMER_FOLDER", tmp_path / "former")
    monkeypatch.setattr(state, "FOLDER", tmp_path / "present")

    def read(text):
        files.write(tmp_path / "former/sysctls/okd.example.com.sysctls.json", text)
        return state.StateStore("sysctls", state.StateKey(CLUSTER, "sysctls"))

    return read


def test_state_on_a_host_is_read(stored):
    sysctls = {"sysctls": {"net.ipv4.ip_forward": "1"}, "replaced": {"net.ipv4.ip_forward": "0"}}
    assert stored(json.dumps({"format": 1, **sysctls})).own == sysctls


@pytest.mark.parametrize(
    ("interrupted", "holder"),
    [({}, "52:54:00:00:00:10"), ({"former_macs": {"fd00:10::10": "02:00:00:00:00:77"}}, "02:00:00:00:00:77")],
)
def test_state_of_dnsmasq_says_who_holds_an_ipv6_lease(stored, monkeypatch, interrupted, holder):
    reservation = {"mac": "52:54:00:00:00:10", "addresses": ["10.0.0.10", "fd00:10::10"]}
    provider = DnsmasqDhcp({"cluster": CLUSTER, "state": "present", "force": False})
    provider.store = stored(json.dumps({"format": 1, "reservations": [reservation], **interrupted}))
    provider.unmanaged_options = []
    monkeypatch.setattr(files, "read", lambda path: "0 16 fd00:10::10 master0 00:03\n")
    assert [tuple(lease)[:2] for lease in provider.leases()] == [("fd00:10::10", holder)]
