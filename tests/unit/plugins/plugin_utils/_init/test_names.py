"""Roles are guessed from names."""

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._init import names


@pytest.mark.parametrize(
    ("name", "role"),
    [
        *((name, "control_plane") for name in ("master0", "cp-1", "K3S-Server-Node", "control_plane", "m1", "masters")),
        *((name, "worker") for name in ("worker-0", "agent2", "compute", "w3", "kube_node")),
        *((name, None) for name in ("scp", "observer", "vm1", "gandalf")),
        ("bootstrap-node", "bootstrap"),
        ("lb1", "other"),
        ("etcd-2", "etcd"),
    ],
)
def test_a_role_is_read_from_whole_words(name, role):
    assert names.role_in(name) == role
