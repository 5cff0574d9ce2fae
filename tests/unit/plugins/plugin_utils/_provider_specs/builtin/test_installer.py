"""Manifests that go to the Assisted Installer."""

import os
import re
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from doubles import assisted
from support.clusters import cluster
from support.driver import Driver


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
        assert "Calico" in assisted_run(service, tmp_path).one("network.cni_manifests", status="warn")["fix"]
    files["manifests", "02-tigera-operator.yaml"] = "kind: Deployment"
    run = assisted_run(service, tmp_path)
    assert (run.errors, run.find("network.cni_manifests")) == ([], [])


def test_the_agent_installers_service_takes_the_bare_token(service, tmp_path):
    service.authorization = assisted.TOKEN
    refused = assisted_run(service, tmp_path, "wrong-canary")
    assert refused.codes() == {"platform.credentials"}
    assert "wrong-canary" not in str(refused.report)
    assert assisted_run(service, tmp_path).errors == []
    assert len(service.clusters["first"]["files"]) == 2


def test_the_assisted_double_agrees_with_the_swagger_file():
    path = os.environ.get("DAY0_ASSISTED_SWAGGER")
    if not path:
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
        for ours, documented in pairs:
            assert ours.get("required") == documented.get("required")
            for name, shape in ours.get("properties", {}).items():
                assert shape == {
                    key: documented["properties"][name][key]
                    for key in ("type", "enum", "pattern")
                    if key in documented["properties"][name]
                }
