"""The files that give CoreOS and Talos nodes their kernel settings."""

import base64
from pathlib import Path

import pytest
import yaml

from support.clusters import cluster
from support.planning import plan


def manifests(**keys):
    texts = plan(cluster(**{"sysctls": None, **keys})).model.files_of("sysctls")
    return {name: yaml.safe_load(text) for name, text in texts.items()}


@pytest.mark.parametrize(
    ("version", "spec"),
    [
        ("4.5", "2.2.0"),
        ("4.6", "3.1.0"),
        ("4.7", "3.2.0"),
        ("4.13", "3.2.0"),
        ("4.14", "3.4.0"),
        ("4.18", "3.4.0"),
        ("4.20", "3.5.0"),
        (None, "3.2.0"),
    ],
)
def test_each_pool_gets_the_ignition_of_its_release(version, spec):
    found = manifests(cni="antrea", version=version).values()
    roles = [entry["metadata"]["labels"]["machineconfiguration.openshift.io/role"] for entry in found]
    assert roles == ["master", "worker"]
    assert {entry["spec"]["config"]["ignition"]["version"] for entry in found} == {spec}


def test_ovn_gets_no_sysctl_and_global_forwarding_only_on_request():
    assert manifests() == {}
    (network,) = manifests(cni_options={"ip_forwarding": "Global"}).values()
    assert network["spec"]["defaultNetwork"]["ovnKubernetesConfig"] == {"gatewayConfig": {"ipForwarding": "Global"}}


def active_on_coreos(extra):
    """Return the settings as systemd applies sysctl.d: by file name, and the last wins."""
    manifest = manifests(sysctls={"extra": extra})["99-day0-worker-sysctls.yaml"]
    ours = {
        Path(entry["path"]).name: base64.b64decode(entry["contents"]["source"].partition(",")[2]).decode()
        for entry in manifest["spec"]["config"]["storage"]["files"]
    }
    texts = {
        "inotify.conf": "fs.inotify.max_user_watches = 65536",
        "vm-max-map.conf": "vm.max_map_count = 262144",
    } | ours
    active = {}
    for name in sorted(texts):
        active.update(line.split(" = ") for line in texts[name].splitlines())
    return active


def test_our_sysctls_win_over_the_machine_config_operators():
    extra = {"vm.max_map_count": "1048576", "fs.inotify.max_user_watches": "524288", "vm.swappiness": "1"}
    assert active_on_coreos(extra) == extra


def test_talos_gets_a_patch():
    machine = manifests(distribution="talos", networks={"ntp": "10.0.0.1"})["talos-patch.yaml"]["machine"]
    assert (machine["sysctls"]["net.ipv4.ip_forward"], machine["time"]) == ("1", {"servers": ["10.0.0.1"]})
