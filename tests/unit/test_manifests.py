import os
import re
from pathlib import Path

import pytest
import yaml

from doubles import assisted
from support.clusters import cluster
from support.planning import plan


def manifests(**keys):
    texts = plan(cluster(sysctls=None, **keys)).model.files_of("sysctls")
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


def test_talos_gets_a_patch():
    machine = manifests(distribution="talos", networks={"ntp": "10.0.0.1"})["talos-patch.yaml"]["machine"]
    assert (machine["sysctls"]["net.ipv4.ip_forward"], machine["time"]) == ("1", {"servers": ["10.0.0.1"]})


def test_the_installers_folder_is_left_alone_once_it_is_built(driver, tmp_path):
    (tmp_path / "manifests").mkdir()
    description = cluster(sysctls=None, manifests=".", cni_options={"ip_forwarding": "global"})
    driver.provision(description)
    (tmp_path / "manifests/cluster-network-03-config.yml").unlink()
    (tmp_path / "master.ign").touch()
    outcome = driver.provision(description)
    assert outcome.writes == 0
    assert "already built" in str(outcome.findings("warn"))


def test_the_assisted_double_agrees_with_the_swagger_file():
    if not (path := os.environ.get("DAY0_ASSISTED_SWAGGER")):
        pytest.skip("DAY0_ASSISTED_SWAGGER does not name a copy of assisted-service's swagger.yaml")
    swagger = yaml.safe_load(Path(path).read_text())
    for (method, tail), (query, body) in assisted.OPERATIONS.items():
        operation = swagger["paths"]["/v2/clusters/{cluster_id}" + tail][method.lower()]
        queries = {entry["name"]: entry for entry in operation["parameters"] if entry["in"] == "query"}
        pairs = [
            (query, {"properties": queries, "required": [name for name in queries if queries[name].get("required")]})
        ]
        for schema in (entry["schema"] for entry in operation["parameters"] if entry["in"] == "body"):
            pairs.append((body, swagger["definitions"].get(re.sub(".*/", "", schema.get("$ref", "")), schema)))
        assert len(pairs) == 1 + bool(body)
        for ours, theirs in pairs:
            assert ours.get("required") == theirs.get("required")
            for name, shape in ours.get("properties", {}).items():
                assert shape == {
                    key: theirs["properties"][name][key]
                    for key in ("type", "enum", "pattern")
                    if key in theirs["properties"][name]
                }
