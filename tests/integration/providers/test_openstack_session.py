"""Which region a run works in, and how it signs in. Keystone is real, and so is the Neutron of the region `lab`."""

import json
from contextlib import closing

import pytest
import yaml

from doubles.server import Double
from lab.openstack import servers
from support import cloud
from support.drafts import init
from support.on_cloud import on_cloud

pytestmark = pytest.mark.cloud
GROUPS = {"sections": ["security_groups"]}
PREVIEW = {"check": True, **GROUPS}


class EmptyRegion(Double):
    """A test double for the Neutron and Nova of a region that has one server, and nothing else."""

    routes = {r"GET /v2\.0/([\w-]+)": "_list", r"GET /v2\.1/servers": "_servers"}

    def _list(self, request, collection):
        return {collection.replace("-", "_"): []}

    def _servers(self, request):
        return {"servers": [{"id": "1", "name": "ocp-master-0"}]}


@pytest.fixture
def second_region(openstack_cloud):
    """Add the region `two` to the catalogue."""
    identity = cloud.connect("admin").identity
    region, nova = identity.create_region(id="two"), identity.create_service(name="nova", type="compute")
    with closing(EmptyRegion().start()) as double:
        endpoints = [
            identity.create_endpoint(service_id=service.id, interface="public", region_id="two", url=double.url + path)
            for service, path in ((identity.find_service("neutron"), ""), (nova, "/v2.1"))
        ]
        yield double
    for endpoint in endpoints:
        identity.delete_endpoint(endpoint)
    identity.delete_service(nova)
    identity.delete_region(region)


@pytest.fixture
def use_entry(tmp_path, monkeypatch):
    """Return a function that makes `member` the only entry of clouds.yaml, with these keys, and sets OS_REGION_NAME."""

    def use(keys, variable=None):
        entry = {"auth": servers.cloud_entry("member")["auth"], **keys}
        (tmp_path / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"member": entry}}))
        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
        monkeypatch.setenv("OS_REGION_NAME", variable or "")

    return use


@pytest.mark.parametrize(
    ("stated", "entry", "variable", "expected"),
    [
        (None, {}, "two", "two"),
        (None, {"regions": ["lab", "two"]}, "two", "two"),
        (None, {"regions": ["two"]}, None, "two"),
        (None, {"region_name": "lab"}, "two", "lab"),
        ("two", {"region_name": "lab"}, "lab", "two"),
    ],
)
def test_region_is_the_stated_one_then_the_entrys_then_the_variables(
    second_region, use_entry, driver, stated, entry, variable, expected
):
    use_entry(entry, variable)
    second_region.requests = []
    platform = {"ca_path": second_region.ca_path, **({"region": stated} if stated else {})}
    preview = driver.provision(on_cloud(platform), **PREVIEW)
    assert bool(second_region.requests) == (expected == "two")
    assert preview.report["resources"]["platform"] == {"region": expected}


@pytest.mark.parametrize(
    ("entry", "variable"),
    [({}, None), ({"regions": ["lab", "two"]}, None), ({}, "Two"), ({"regions": ["lab", "two"]}, "Two")],
)
def test_missing_or_unknown_region_is_refused_with_the_choices(second_region, use_entry, driver, entry, variable):
    use_entry(entry, variable)
    driver.fails(on_cloud({"ca_path": second_region.ca_path}), **PREVIEW).one("platform.region", known=["lab", "two"])


def test_service_of_only_one_region_needs_no_choice(second_region, use_entry, driver):
    use_entry({})
    assert driver.provision(on_cloud(dns="designate"), sections=["dns"], check=True).changes


def test_objects_in_the_region_of_an_earlier_run_are_not_forgotten(second_region, use_entry, network, driver):
    description = on_cloud({"ca_path": second_region.ca_path})
    use_entry({}, "lab")
    driver.provision(description, **GROUPS)
    try:
        use_entry({}, "two")
        (error,) = driver.fails(description, "teardown", **GROUPS).find(status="fail")
        assert error["subjects"] == ["member lab"]
        assert '"region": "lab"' in error["fix"]
    finally:
        use_entry({}, "lab")
        driver.teardown(description, **GROUPS)


def test_record_from_before_regions_does_not_stop_a_teardown_on_a_cloud_with_one(network, driver):
    driver.provision(on_cloud(), **GROUPS)
    (path,) = driver.folder.glob("day0-out/**/state/*.json")
    record = json.loads(path.read_text())
    for placement in record["placements"]:
        del placement["connection"]["region"], placement["settings"]["platform"]["region"]
    driver.teardown(on_cloud(), **GROUPS)  # as `openshift-install destroy cluster` would
    path.write_text(json.dumps(record))
    driver.teardown(on_cloud(), **GROUPS)
    assert not path.exists() or json.loads(path.read_text())["placements"] == []


def test_init_reads_the_region_and_writes_it_down(second_region, use_entry, tmp_path):
    use_entry({}, "two")
    text = init({"type": "openstack", "cloud": "member", "ca_path": second_region.ca_path, "match": "ocp-*"}, tmp_path)
    assert yaml.safe_load(text)["platform"]["region"] == "two"


@pytest.fixture(scope="module")
def application_credential(openstack_cloud):
    member = cloud.connect()
    made = member.identity.create_application_credential(member.current_user_id, "day0", secret="CANARY-secret")
    yield {
        "auth_url": servers.AUTH_URL,
        "application_credential_id": made.id,
        "application_credential_secret": "CANARY-secret",
    }
    member.identity.delete_application_credential(member.current_user_id, made)


BY_NAME = {
    "application_credential_id": None,
    "application_credential_name": "day0",
    "username": "member",
    "user_domain_id": "default",
}


@pytest.mark.parametrize(
    "keys",
    [{}, {"auth_type": "v3applicationcredential"}, {"auth_url": servers.AUTH_URL.removesuffix("/v3")}, BY_NAME],
    ids=["by id", "with auth_type", "without the API's version", "by name"],
)
def test_application_credential_signs_in(application_credential, driver, keys):
    driver.credentials = {"openstack": application_credential | {"region_name": "lab"} | keys}
    assert driver.provision(on_cloud({"cloud": None}), **PREVIEW).changes


def test_application_credential_replaces_the_login_of_an_entry(application_credential, driver):
    driver.credentials = {"openstack": application_credential}
    assert driver.provision(on_cloud(), **PREVIEW).changes
    driver.fails(on_cloud({"cloud": "neighbour"}), **PREVIEW).one("platform.credentials", project="member")


def test_application_credential_replaces_the_login_of_the_environment(application_credential, driver, monkeypatch):
    for key, value in {**servers.cloud_entry("neighbour")["auth"], "region_name": "lab"}.items():
        monkeypatch.setenv(f"OS_{key.upper()}", value)
    driver.credentials = {"openstack": application_credential}
    assert driver.provision(on_cloud({"cloud": None}), **PREVIEW).changes


def test_application_credential_in_an_entry_needs_no_auth_type(application_credential, use_entry, driver):
    use_entry({"auth": application_credential}, "lab")
    assert driver.provision(on_cloud(), **PREVIEW).changes


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("application_credential_id", "refused the credentials"),
        ("application_credential_secret", "refused the credentials"),
        ("aplication_credential_name", "aplication_credential_name"),
    ],
)
def test_wrong_application_credential_is_explained_and_never_printed(application_credential, driver, key, message):
    driver.credentials = {"openstack": application_credential | {key: "CANARY-wrong"}}
    failed = driver.fails(on_cloud({"cloud": None}), **PREVIEW)
    assert message in failed.one("platform.credentials")["message"]
    assert "CANARY" not in json.dumps(failed.report)
