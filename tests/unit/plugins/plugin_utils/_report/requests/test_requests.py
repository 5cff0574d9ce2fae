"""requests/, as other teams read it. tests/integration/providers/test_requests.py runs its scripts."""

import csv
import io
import re

import dns.zone
import pytest

from support.clusters import NOTHING, cluster, node
from support.planning import requests_of

HOSTILE = "=cmd|' /C calc'!A0 *a* [b](c) & 1 < 2"
FLOW = {"protocol": "tcp", "ports": 7777, "sources": "worker", "destinations": "control_plane", "reason": HOSTILE}
BY_OTHERS = cluster(**dict.fromkeys(NOTHING, "external"), cni="antrea", extra_flows=[FLOW])


@pytest.fixture(scope="module")
def requests():
    return requests_of(BY_OTHERS)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_only_external_sections_get_requests(requests):
    assert set(requests) > {f"{section}.{ending}" for section in NOTHING for ending in ("md", "csv")}
    assert set(requests_of(cluster(dns="external"))) == {"dns.md", "dns.csv", "dns.nsupdate", "dns.windows.ps1"}
    assert requests_of(cluster()) == {}


def test_requests_hold_the_addresses_and_options_that_a_team_needs(requests):
    kubelet = next(row for row in rows(requests["security_groups.csv"]) if row["Service"] == "tcp/10250")
    assert kubelet["From addresses"] == "10.0.0.10 10.0.0.11 10.0.0.12"
    assert "10.0.0.20" in kubelet["To addresses"]
    assert list(rows(requests["dhcp.csv"])[0].values()) == ["master0.okd.example.com", "52:54:00:00:00:10", "10.0.0.10"]
    assert "up to its first dot; domain okd.example.com; router 10.0.0.1; resolvers 10.0.0.2" in requests["dhcp.md"]
    assert rows(requests["load_balancer.csv"])[0]["Health check"] == "HTTPS GET /readyz"
    assert all("The machine network is 10.0.0.0/24." in requests[name] for name in ("dhcp.md", "load_balancer.md"))
    assert "ready to use: dhcp.windows.ps1, " in requests["dhcp.md"]
    assert all("the registry is not enough" in requests[name] for name in ("security_groups.md", "perimeter.md"))


def test_the_zone_snippet_loads(requests):
    snippet = "\n".join(line.strip() for line in requests["dns.md"].splitlines() if line.startswith("    "))
    zone = dns.zone.from_text(snippet, ".", relativize=False, check_origin=False)
    assert str(zone.find_rdataset("*.apps.okd.example.com.", "A")[0]) == "10.0.0.2"
    assert str(zone.find_rdataset("20.0.0.10.in-addr.arpa.", "PTR")[0]) == "worker0.okd.example.com."


def test_users_text_is_neither_a_formula_nor_markdown(requests):
    assert rows(requests["security_groups.csv"])[-1]["Reason"] == "'" + HOSTILE
    assert r"=cmd\|' /C calc'!A0 \*a\* \[b\](c) \& 1 \< 2 |" in requests["security_groups.md"]


def test_records_carry_their_ttl():
    requests = requests_of(cluster(dns={"provider": "external", "ttl": 77}))
    assert requests["dns.csv"].splitlines()[:2] == ["Name,Type,Value,View,TTL", "api.okd.example.com,A,10.0.0.2,,77"]
    assert "api.okd.example.com. 77 IN A 10.0.0.2" in requests["dns.md"]


def test_an_outside_view_has_scripts_of_its_own():
    ends = {"api": "10.0.0.2", "ingress": "10.0.0.2", "api_public": "203.0.113.9"}
    requests = requests_of(cluster(dns="external", endpoints=ends))
    for inside, outside in (("dns.nsupdate", "dns.external.nsupdate"), ("dns.windows.ps1", "dns.external.windows.ps1")):
        assert ("203.0.113.9" in requests[inside], "10.0.0.2" in requests[inside]) == (False, True)
        assert ("203.0.113.9" in requests[outside], "10.0.0.2" in requests[outside]) == (True, False)


def crossings(description):
    found = rows(requests_of(description | {"security_groups": "external"})["perimeter.csv"])
    return {(row["Service"], row["From addresses"], row["To addresses"]) for row in found}


def test_the_perimeters_team_gets_only_what_crosses_the_edge():
    nodes = "10.0.0.10 10.0.0.11 10.0.0.12 10.0.0.20"
    found = crossings(cluster(networks={"admin": ["10.0.0.1", "198.51.100.0/24"], "ntp": "192.0.2.123"}))
    assert {("tcp/22", "198.51.100.0/24", nodes), ("tcp/6443", "198.51.100.0/24", "10.0.0.2")} < found
    assert {("udp/123", nodes, "192.0.2.123"), ("tcp/443", nodes, "quay.io")} < found
    assert [row for row in found if row[1].startswith("10.0.0.") and row[2].startswith("10.0.0.")] == []


def test_the_perimeter_opens_each_of_a_load_balancers_addresses_only_for_its_own_ports():
    found = crossings(cluster(networks={"admin": "192.0.2.0/24"}, endpoints={"api": "10.0.0.5", "ingress": "10.0.0.6"}))
    assert {("tcp/6443", "192.0.2.0/24", "10.0.0.5"), ("tcp/443", "192.0.2.0/24", "10.0.0.6")} < found


@pytest.mark.parametrize(
    ("file", "service", "server"),
    [
        ("undionly.kpxe", "udp/69", "192.0.2.69"),
        ("tftp://192.0.2.70/pxelinux.0", "udp/69", "192.0.2.70"),
        ("https://user:word@boot.example.com/a.efi", "tcp/443", "boot.example.com"),
        ("http://${next-server}:8080/boot.ipxe?mac=${net0/mac}", "tcp/8080", "192.0.2.69"),
    ],
)
def test_perimeter_request_has_the_flow_to_the_boot_server(file, service, server):
    found = crossings(cluster(dhcp={"provider": "external", "next_server": "192.0.2.69", "boot_file": {"uefi": file}}))
    assert (service, "10.0.0.10 10.0.0.11 10.0.0.12 10.0.0.20", server) in found


def test_perimeter_request_forwards_the_public_addresses():
    ends = {"api": "10.0.0.5", "ingress": "10.0.0.6", "api_public": "203.0.113.5", "ingress_public": "203.0.113.6"}
    page = requests_of(cluster(security_groups="external", endpoints=ends))["perimeter.md"]
    assert "Forward tcp/6443 at 203.0.113.5 to 10.0.0.5. Forward tcp/80 and tcp/443 at 203.0.113.6 to 10.0.0.6." in page


def test_dhcp_is_not_asked_to_hand_out_a_time_servers_name():
    page = requests_of(cluster(dhcp="external", networks={"ntp": ["192.0.2.123", "time.example.com"]}))["dhcp.md"]
    assert ("NTP 192.0.2.123" in page, "time.example.com" in page) == (True, False)


def test_between_two_machine_networks_the_nodes_own_traffic_crosses_too():
    description = cluster(networks={"machine": ["10.0.0.0/24", "10.0.1.0/24"], "gateway": ["10.0.0.1", "10.0.1.1"]})
    description["nodes"][3]["ip"] = "10.0.1.20"
    found, masters = crossings(description), "10.0.0.10 10.0.0.11 10.0.0.12"
    assert {("udp/6081", masters, "10.0.1.20"), ("udp/6081", "10.0.1.20", masters)} < found
    assert [row for row in found if row[0] == "tcp/2379-2380"] == []


@pytest.mark.parametrize("phase", ["install", "running"])
def test_each_team_is_told_what_to_remove_after_bootstrap(phase):
    description = BY_OTHERS | {"phase": phase, "nodes": [node("bootstrap", "bootstrap", 9), *BY_OTHERS["nodes"]]}
    requests = requests_of(description)

    def column(section, name):
        return [row[name] for row in rows(requests[f"after-bootstrap/{section}.csv"])]

    assert column("dns", "Name") == ["bootstrap.okd.example.com", "9.0.0.10.in-addr.arpa"]
    assert column("dhcp", "Address") == ["10.0.0.9"]
    assert (column("load_balancer", "Port"), set(column("load_balancer", "Member"))) == (
        ["6443", "22623"],
        {"bootstrap 10.0.0.9"},
    )
    removals = set(zip(column("security_groups", "Service"), column("security_groups", "Remove"), strict=True))
    assert ("tcp/2379-2380", "the bootstrap node") in removals
    assert "tcp/7777" not in dict(removals)
    assert ("bootstrap" in requests["dns.csv"]) == (phase == "install")


def test_each_request_that_a_run_names_exists_although_it_has_no_rows_yet(driver):
    bare = {"name": "okd", "base_domain": "example.com", "networks": {"machine": "10.0.0.0/24"}}
    run = driver.provision(bare | dict.fromkeys(NOTHING, "external"), check=True)
    named = re.findall(r"requests/\w+\.md", str(run.warnings))
    pages = {name: (driver.folder / "day0-out/okd.example.com" / name).read_text() for name in named}
    assert "nothing to do so far" in pages["requests/dhcp.md"]
    assert "nothing to do so far" not in pages["requests/security_groups.md"]


def test_requests_that_no_longer_apply_are_removed_and_others_files_stay(driver):
    folder = driver.folder / "day0-out/okd.example.com/requests"
    driver.provision(BY_OTHERS)
    (folder / "dns.notes.md").write_text("mine")
    driver.provision(cluster())
    assert [path.name for path in folder.rglob("*.*")] == ["dns.notes.md"]
