"""Another team runs what is in requests/, on servers of its own."""

import csv
import json
import os

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._report.requests.windows import static_records_script

from lab import hosts
from lab.machine import Controller
from lab.shell import CACHE, CHECKOUT, run, wait_for
from support import name_servers
from support.clusters import cluster, dual_stack
from support.planning import plan, requests_of

pytestmark = pytest.mark.daemons

HOSTILE = "it's $(Remove-Item x) `a` ; send @b # {c}"
BOOT_FILE = "http://10.0.0.2/boot.ipxe?mac=${net0/mac}&a=1"
EXTRA = [
    {"name": "note", "type": "TXT", "value": HOSTILE},
    {"name": "alias", "type": "CNAME", "value": "api.okd.example.com"},
    {"name": "_x._tcp.okd.example.com", "type": "SRV", "value": "1 2 3 api.okd.example.com"},
]
DNS = cluster(workers=17, dns={"provider": "external", "ttl": 77}, extra_records=EXTRA)
DHCP = {"provider": "external", "next_server": "10.0.0.2", "boot_file": BOOT_FILE}
MASTER = "52:54:00:00:00:10"


@pytest.fixture(scope="module")
def services(lab):
    yield hosts.start(["services"])[0]
    hosts.stop_all()


def test_all_twenty_missing_ptr_records_are_outstanding_until_nsupdate_adds_them(services, driver):
    def outstanding():
        """Return what is listed, but for the installer's own resolver, which is not this server."""
        driver.verify(DNS | {"probe": "services"})
        with (driver.folder / "day0-out/okd.example.com/requests/outstanding/dns.csv").open() as file:
            return str([row for row in csv.DictReader(file) if row["Measured from"] != "controller"])

    name_servers.run_bind(services)
    name_servers.nsupdate(services, "add www.example.com 60 A 10.0.0.99")
    still_to_do = outstanding()
    for node in DNS["nodes"]:
        assert f"PTR {node['name']}.okd.example.com" in still_to_do
    script = f"server {services.ip}\n" + requests_of(DNS)["dns.nsupdate"]
    for _ in range(2):
        services.run("nsupdate", "-y", f"hmac-sha256:lab:{name_servers.SECRET}", input=script)
    assert "okd.example.com" not in outstanding()  # what stays is that this BIND has no upstream
    assert services.dig(services.ip, "note.okd.example.com", "TXT") == [f'"{HOSTILE}"']
    assert services.dig(services.ip, "www.example.com") == ["10.0.0.99"]
    assert services.sh(f"dig @{services.ip} +noall +answer x.apps.okd.example.com").split()[1] == "77"
    services.sh("systemctl stop named")


@pytest.mark.parametrize("boot_file", [BOOT_FILE, {"uefi": "ipxe.efi", "ipxe": BOOT_FILE}], ids=["one", "by-firmware"])
def test_kea_and_isc_give_the_leases(services, plug, boot_file):
    requests = requests_of(dual_stack(cluster(dhcp=DHCP | {"boot_file": boot_file}, networks={"mtu": 1400})))
    services.install("kea-dhcp4-server", "kea-dhcp6-server", "isc-dhcp-server")
    services.sh("systemctl stop kea-dhcp4-server kea-dhcp6-server isc-dhcp-server")
    for version in "46":
        services.write("/etc/kea/request.conf", requests[f"dhcp.kea{version}.conf"])
        services.run(f"kea-dhcp{version}", "-t", "/etc/kea/request.conf")
    listening = '"Dhcp4": { "interfaces-config": {"interfaces": ["eth0"]},'
    sites = {
        "kea-dhcp4-server": {"/etc/kea/kea-dhcp4.conf": requests["dhcp.kea4.conf"].replace('"Dhcp4": {', listening)},
        "isc-dhcp-server": {
            "/etc/default/isc-dhcp-server": 'INTERFACESv4="eth0"\n',
            "/etc/dhcp/dhcpd.conf": "subnet 10.0.0.0 netmask 255.255.255.0 {}\n" + requests["dhcp.isc.conf"],
        },
    }
    client = plug(mac=MASTER)
    for unit, files in sites.items():
        with services.administered(files, unit):
            lease = client.lease(sending=["-x", "0x4d:" + b"iPXE".hex()])
        expected = {"ip": "10.0.0.10", "router": "10.0.0.1", "mtu": "1400", "boot_file": BOOT_FILE}
        assert {key: lease.get(key) for key in expected} == expected, unit


def test_haproxy_passes_ingress_to_a_worker(services, plug):
    plug("10.0.0.20/24").listen(443)
    services.install("haproxy")
    config = requests_of(cluster(load_balancer="external"))["load_balancer.haproxy.cfg"]
    assert not Controller().reaches("10.0.0.2", 443)
    with services.administered({"/etc/haproxy/haproxy.cfg": config}, "haproxy"):
        wait_for("the pool", lambda: Controller().reaches("10.0.0.2", 443))


def on_windows(folder, script, *options, **site):
    """Run a script with test doubles for the cmdlets. Return its writes, and the finished process."""
    (folder / "request.ps1").write_text(script)
    arguments = ("-Script", folder / "request.ps1", "-Site", json.dumps({"errors": {}, **site}), *options)
    quiet = {"HOME": str(folder), "POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    command = (CACHE / "powershell/bin/pwsh", "-NonInteractive", "-File", CHECKOUT / "tests/support/windows.ps1")
    done = run(*command, *arguments, check=False, env=os.environ | quiet)
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")], done


def zones(*names):
    return [{"ZoneName": name, "ZoneType": "Primary", "IsAutoCreated": False} for name in names]


@pytest.mark.powershell
def test_powershell_adds_each_record_to_its_zone(lab, tmp_path):
    script = requests_of(dual_stack(cluster(dns=DNS["dns"], extra_records=EXTRA)))["dns.windows.ps1"]
    site = zones("Example.com", "le.com", "10.in-addr.arpa", "0.0.10.in-addr.arpa", "d.f.ip6.arpa")
    calls, done = on_windows(tmp_path, script, zones=site, errors={"api.okd": "WIN32 9711"})
    assert done.returncode == 0, done.stderr
    by_name = {call["Name"]: call for call in calls}
    assert (by_name["*.apps.okd"]["ZoneName"], by_name["*.apps.okd"]["TimeToLive"]) == ("Example.com", "00:01:17")
    assert (by_name["10"]["ZoneName"], by_name["10"]["PtrDomainName"]) == (
        site[3]["ZoneName"],
        "master0.okd.example.com",
    )
    assert (by_name["note.okd"]["DescriptiveText"], by_name["_x._tcp.okd"]["Port"]) == (HOSTILE, "3")

    assert on_windows(tmp_path, script, "-Preview", zones=site)[0] == []
    assert on_windows(tmp_path, script, zones=site, errors={"api.okd": "WIN32 5"})[1].returncode
    calls, done = on_windows(tmp_path, script, zones=site[:2])
    assert (calls, "in-addr.arpa" in done.stderr) == ([], True)


@pytest.mark.powershell
def test_powershell_reserves_what_is_not_reserved_yet(lab, tmp_path):
    script = requests_of(cluster(dhcp=DHCP))["dhcp.windows.ps1"]
    ours = {"IPAddress": "10.0.0.10", "ClientId": MASTER.replace(":", "-")}
    calls, done = on_windows(tmp_path, script, scopes=["10.0.0.0"], reservations=[ours])
    assert done.returncode == 0, done.stderr
    assert [call["Name"] for call in calls if call["Command"] == "reservation"] == ["master1", "master2", "worker0"]
    options = {call["OptionId"]: call["Value"] for call in calls if call.get("ReservedIP") == "10.0.0.10"}
    assert options == {
        "3": "10.0.0.1",
        "6": "10.0.0.2",
        "12": "master0",
        "15": "okd.example.com",
        "66": "10.0.0.2",
        "67": BOOT_FILE,
    }

    unmanaged = {"IPAddress": "10.0.0.20", "ClientId": "02-00-00-00-00-77"}
    calls, done = on_windows(tmp_path, script, scopes=["10.0.0.0"], reservations=[unmanaged])
    assert (calls, "02-00-00-00-00-77" in done.stderr) == ([], True)


@pytest.mark.powershell
def test_powershell_makes_the_records_static_that_age(lab, tmp_path):
    listed = [["example.com", f"{name}.okd.example.com", "A"] for name in ("gone", "api", "static", "stuck")]
    records = [
        {"HostName": "api.okd", "Timestamp": "today"},
        {"HostName": "static.okd", "Timestamp": None},
        {"HostName": "stuck.okd", "Timestamp": "today", "KeepsTimestamp": True},
    ]
    calls, done = on_windows(tmp_path, static_records_script(plan(cluster()).model, listed), records=records)
    assert [(call["ZoneName"], call["Name"]) for call in calls] == [
        ("example.com", "api.okd"),
        ("example.com", "stuck.okd"),
    ]
    assert "gone.okd.example.com does not exist" in done.stdout
    assert (done.returncode, "stuck.okd.example.com still has" in done.stderr) == (1, True)
