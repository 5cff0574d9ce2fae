import base64
import os
import re
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from doubles import assisted
from support.clusters import cluster
from support.driver import Driver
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


def in_force_on_coreos(extra):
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
    return dict(line.split(" = ") for name in sorted(texts) for line in texts[name].splitlines())


def test_our_sysctls_win_over_the_machine_config_operators():
    extra = {"vm.max_map_count": "1048576", "fs.inotify.max_user_watches": "524288", "vm.swappiness": "1"}
    assert in_force_on_coreos(extra) == extra


@pytest.fixture
def service():
    with closing(assisted.AssistedService().start()) as found:
        found.add("first", "okd", "example.com")
        yield found


def assisted_run(service, folder, token=assisted.TOKEN, cni="calico"):
    where = {"install_method": "assisted", "assisted": {**service.connection, "cluster_id": "first"}}
    return Driver(folder, {"assisted": {"token": token}}).attempt("provision", cluster(sysctls=None, cni=cni, **where))


def test_our_manifests_do_not_pass_for_the_cnis_own(service, tmp_path):
    files = service.clusters["first"]["files"]
    files["openshift", "50-someone-elses.yaml"] = "kind: MachineConfig"
    for _ in range(2):
        assert "upload Calico's own manifests" in str(assisted_run(service, tmp_path).findings("warn"))
    files["manifests", "02-tigera-operator.yaml"] = "kind: Deployment"
    outcome = assisted_run(service, tmp_path)
    assert (outcome.faults, "cni_manifests" in str(outcome.findings("warn"))) == ([], False)


def test_the_agent_installers_service_takes_the_bare_token(service, tmp_path):
    service.authorization = assisted.TOKEN
    refused = assisted_run(service, tmp_path, "wrong-canary")
    assert "refused the credentials" in str(refused.faults)
    assert "wrong-canary" not in str(refused.report)
    assert assisted_run(service, tmp_path).faults == []
    assert len(service.clusters["first"]["files"]) == 2


def test_talos_gets_a_patch():
    machine = manifests(distribution="talos", networks={"ntp": "10.0.0.1"})["talos-patch.yaml"]["machine"]
    assert (machine["sysctls"]["net.ipv4.ip_forward"], machine["time"]) == ("1", {"servers": ["10.0.0.1"]})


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
