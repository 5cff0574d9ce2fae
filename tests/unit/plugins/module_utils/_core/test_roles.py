"""Every way in which format 1 stores a node's role is read back."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import roles


@pytest.mark.parametrize(
    ("note", "starts_with_name", "expected"),
    [
        ("master0 control_plane", True, ("master0", "control_plane")),
        ("node0 etcd", True, ("node0", "etcd")),
        ("master0 IPv4 control_plane", True, ("master0 IPv4", "control_plane")),
        ("bootstrap bootstrap", True, ("bootstrap", "bootstrap")),
        ("etcd", True, ("etcd", "")),
        ("worker0", True, ("worker0", "")),
        ("etcd", False, ("", "etcd")),
        ("ptr control_plane", False, ("ptr", "control_plane")),
        ("A etcd.okd.example.com 0a1b2c3d", False, ("A etcd.okd.example.com 0a1b2c3d", "")),
        ("A node0.okd.example.com 0a1b2c3d etcd", False, ("A node0.okd.example.com 0a1b2c3d", "etcd")),
    ],
)
def test_role_at_the_end_of_a_note_is_split_off_and_written_back(note, starts_with_name, expected):
    assert roles.split_role(note, starts_with_name=starts_with_name) == expected
    assert roles.append_role(*expected) == note


def test_port_note_starts_with_the_role():
    assert roles.split_port_note("control_plane master0") == ("control_plane", "master0")
    assert roles.port_note("vip", "api") == "vip api"


def test_every_etcd_member_has_a_stored_role():
    assert [roles.role_to_store(role) for role in ("etcd", "arbiter", "worker")] == ["etcd", "etcd", None]
    assert roles.role_to_store("worker", is_etcd_member=True) == "etcd"
