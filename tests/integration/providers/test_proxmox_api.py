"""How the Proxmox providers use the API: its schema, credentials, privileges, certificates and transient failures."""

import json
import re
from contextlib import closing

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import api
from ansible_collections.day0.network.plugins.module_utils._core.checks import proxmox as checks

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from lab.shell import CACHE
from support import authority
from support.clusters import cluster, dual_stack
from support.playbooks import play
from support.proxmox_site import ENABLE_DATACENTER, MASTER, VIPS, NewSite, on_releases, site_fixture

pytestmark = pytest.mark.proxmox

site = site_fixture(NewSite)

PATH_PARAMETERS = {"node", "vmid", "group", "name", "pos", "cidr", "vnet", "zone", "subnet", "upid", "ipam"}
PATTERNS_BY_TYPE = {"boolean": "[01]", "integer": r"\d+"}


def assert_fits_schema(request, methods_by_pattern):
    if re.fullmatch(r"/nodes/\w+/(apt/versions|firewall/\w+)", request.path):  # the recorded schemas lack these
        assert (request.method, request.values) == ("GET", {})
        return
    matching = [methods for pattern, methods in methods_by_pattern.items() if pattern.fullmatch(request.path)]
    method = next(methods[request.method] for methods in matching if request.method in methods)
    declared = method["parameters"].get("properties", {})
    for name, value in request.values.items():
        shape = declared[re.sub(r"^(net|ipconfig)\d+$", r"\1[n]", name)]
        assert value in shape.get("enum", [value]), request
        assert len(value) <= shape.get("maxLength", 9999), request
        assert re.fullmatch(PATTERNS_BY_TYPE.get(shape["type"], ".*"), str(value)), request
    required = {name for name, shape in declared.items() if not shape.get("optional")}
    assert required <= {*request.values, *PATH_PARAMETERS}, request


@on_releases((8,), (9,))
def test_every_request_fits_the_api_schema(site, driver, reference):
    site.set_options(MASTER, ipfilter=1, policy_in="ACCEPT")
    dhcp = {"provider": "proxmox", "snat": True}
    description = dual_stack(site.description(endpoints=VIPS, dhcp=dhcp, **ENABLE_DATACENTER))
    description["networks"] |= {"gateway": ["10.0.0.1", "fd00:10::1"], "mtu": 1400}
    site.pve.requests = []
    driver.provision(description)
    description["networks"] |= {"mtu": None, "nameservers": None}
    driver.provision(description | {"cni": "antrea"})
    driver.teardown(description)
    for vm in site.pve.vms.values():
        vm["config"] |= DRIVE
    site.pve.boot(120)
    assert driver.attempt("provision", site.description(dhcp="cloud_init", security_groups="none")).changes

    schema = json.loads((reference / f"data/pve{site.pve.version}-api-subset.json").read_text())
    methods_by_pattern = {
        re.compile(re.sub(r"\{\w+\}", "[^/]+", path.replace("{cidr}", ".+"))): methods
        for path, methods in schema["paths"].items()
    }
    assert {request.method for request in site.pve.requests} == {"GET", "POST", "PUT", "DELETE"}
    for request in site.pve.requests:
        assert_fits_schema(request, methods_by_pattern)


@pytest.mark.parametrize("privilege", proxmox.ROLE)
def test_missing_privilege_is_named_before_any_write(site, driver, privilege):
    site.pve.grants["full"] = {"/": set(proxmox.ROLE) - {privilege}}
    assert privilege in driver.refused(site.description(dhcp="proxmox"))


@pytest.mark.parametrize(
    ("credentials", "check"),
    [({"token_id": "sep"}, checks.NO_VM_VISIBLE), ({"token_secret": "wrong-canary"}, checks.CREDENTIALS_REFUSED)],
    ids=["token without grants", "wrong secret"],
)
def test_bad_token_is_refused_and_not_shown(site, driver, credentials, check):
    driver.credentials = {"proxmox": proxmox.TOKEN | credentials}
    run = driver.fails(site.description())
    assert run.subjects(check) == [f"127.0.0.1:{site.pve.port}"]
    assert "canary" not in json.dumps(run.report)


def test_password_is_read_from_the_environment(site, driver, monkeypatch):
    driver.credentials = {}
    monkeypatch.setenv("PROXMOX_USER", "day0@pve")
    monkeypatch.setenv("PROXMOX_PASSWORD", proxmox.PASSWORD)
    assert driver.provision(site.description()).changes


def test_address_may_be_the_url_from_a_browser(site, driver, monkeypatch):
    url = f"{site.pve.url}/#v1:0:18:4:::::::"
    assert driver.provision(site.description({"address": url, "port": None}), check=True).changes
    monkeypatch.setenv("PROXMOX_HOST", url)
    assert driver.provision(site.description({"address": None, "port": None}), check=True).changes


def test_url_with_a_password_is_refused_and_not_shown(site, driver, monkeypatch):
    monkeypatch.setenv("PROXMOX_HOST", site.pve.url.replace("//", "//root:canary@"))
    run = driver.fails(site.description({"address": None, "port": None}))
    assert run.find(checks.ADDRESS_INVALID)
    assert "canary" not in json.dumps(run.report)


def test_self_signed_certificate_is_refused_without_ca_path(site, driver):
    assert driver.fails(site.description({"ca_path": None})).find(checks.CERTIFICATE_NOT_TRUSTED)


@pytest.fixture
def with_own_ca(lab, tmp_path):
    """Yield a function that describes a cluster on a Proxmox whose certificate comes from an old-style private CA."""
    ca_path = tmp_path / "ca.pem"
    with closing(proxmox.Proxmox(9).start(0, authority.issue(ca_path, "pve.home.example"))) as pve:
        pve.add_vm(110, "master0", net0="virtio=52:54:00:00:00:10,bridge=vmbr0")
        platform = pve.platform | {"ca_path": str(ca_path)}
        yield lambda **keys: cluster(platform=platform | keys, security_groups="proxmox")


def test_named_ca_is_trusted_only_for_its_own_certificates_and_their_names(with_own_ca, site, driver):
    assert driver.provision(with_own_ca(), check=True).changes
    for platform, reason in (
        ({"ca_path": site.pve.ca_path}, "unable to get local issuer"),
        ({"address": "localhost"}, "Hostname mismatch"),
    ):
        errors = driver.fails(with_own_ca(**platform)).find(checks.CERTIFICATE_NOT_TRUSTED)
        assert errors[0]["fields"]["reason"].startswith(reason)


def test_python_3_13_accepts_an_old_ca_with_a_token_and_explains_why_not_with_a_password(with_own_ca, tmp_path):
    program = CACHE / "core2.22/bin/ansible-playbook"

    def preview(credentials, **keys):
        options = ("--check", "-e", json.dumps({"day0_credentials": {"proxmox": credentials}}))
        return play("provision", tmp_path, *options, description=with_own_ca(), program=program, **keys)

    assert preview(proxmox.TOKEN).report["changes"]
    refused = preview({"user": "day0@pve", "password": proxmox.PASSWORD}, succeeds=False)
    assert checks.OLD_CA_NEEDS_TOKEN.fix in " ".join(refused.output.split())


def test_vms_without_statistics_are_found_and_never_taken_for_gone(site, driver):
    pve = site.pve
    pve.add_vm(200, "neighbour", node="pve2")
    pve.without_statistics = {"pve1", "pve2"}
    pve.failures = [("GET /nodes/pve2/", 595, "No route to host", False)] * 99
    driver.provision(site.description())
    assert site.config(110)["net0"].count("firewall=1") == 1
    assert driver.provision(site.description()).changes == []
    pve.failures += [("GET /nodes/pve1/qemu$", 595, "No route to host", False)] * 99
    (error, *_) = driver.fails(site.description()).find(api.REQUEST_FAILED, path="/nodes/pve1/qemu")
    assert error["fields"]["status"] == 595


def test_lock_timeouts_and_lost_responses_are_retried_after_reading_again(site, driver):
    driver.provision(site.description())
    undisturbed = sorted(map(str, site.api.accepted("master0")))
    driver.teardown(site.description())
    site.pve.failures = [
        ("POST /cluster/firewall/ipset$", 500, "cfs-lock 'firewall-cluster' error: got lock request timeout", False),
        ("POST .*110/firewall/rules", 596, "Connection timed out", True),
        ("PUT .*/config", 595, "Connection refused", False),
    ]
    driver.provision(site.description())
    assert site.pve.failures == []
    assert sorted(map(str, site.api.accepted("master0"))) == undisturbed
    assert driver.provision(site.description()).writes == 0
