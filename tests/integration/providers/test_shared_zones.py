"""Records in zones that other people own: the index in --diff, and a zone that changes during the run."""

import re
from contextlib import closing

import pytest

from lab import hosts
from lab.machine import Controller
from support import name_servers
from support.clusters import cluster
from support.driver import Driver
from support.failing_proxy import Proxy

pytestmark = pytest.mark.apis
URL = "http://10.0.0.2:8081"
POWERDNS = {"provider": "powerdns", "url": URL, "validate_certs": False}
NAME = "master0.okd.example.com"


@pytest.fixture(scope="module")
def server(lab):
    (host,) = hosts.start(["services"])
    name_servers.run_powerdns(host)
    yield host
    hosts.stop_all()


@pytest.fixture
def driver(server, tmp_path):
    found = Driver(tmp_path, {"powerdns": {"api_key": name_servers.API_KEY}}, hurried=True)
    yield found
    found.teardown(cluster(dns=POWERDNS), force=True)


def served(kind):
    """Return the name and value of each such record in the zone."""
    lines = Controller().run("dig", "@10.0.0.2", "+noall", "+answer", "example.com", "AXFR").stdout.splitlines()
    records = (line.split(maxsplit=4) for line in lines)
    return {(name.rstrip("."), value) for name, _, _, found_kind, value in records if found_kind == kind}


def texts_in(result, side):
    """Return the name and value of each TXT record on one side of a run's diff."""
    return set(re.findall(r"(?m)^record (\S+) TXT: (.*)$", "".join(diff[side] for diff in result.diffs)))


def test_the_diff_shows_the_index_as_the_zone_holds_it(driver):
    """Include a run with 30 workers, for which the index needs a second shard."""
    runs = [(driver.provision, 1), (driver.provision, 30), (driver.provision, 2), (driver.teardown, 2)]
    for run, workers in runs:
        description, before = cluster(workers=workers, dns=POWERDNS), served("TXT")
        preview, real = run(description, check=True, force=True), run(description, force=True)
        after = served("TXT")
        assert before != after
        assert (texts_in(real, "before"), texts_in(real, "after")) == (before - after, after - before)
        assert preview.diffs == real.diffs
        if workers == 30:
            assert ("_day0.okd.example.com", '"day0:1:okd.example.com shards=2"') in after
    assert served("TXT") == set()


@pytest.mark.parametrize("status", [409, 412])
def test_a_record_that_appears_before_a_retry_is_not_overwritten(server, driver, status):
    def set_unmanaged_record(records):
        rrset = {"name": NAME + ".", "type": "A", "changetype": "REPLACE", "ttl": 60, "records": records}
        name_servers.powerdns(server, "PATCH", "zones/example.com.", {"rrsets": [rrset]})

    def lose_the_race(call):
        if not call.writes:
            return None
        set_unmanaged_record([{"content": "10.0.0.99"}])
        proxy.choose = lambda call: None
        return status

    with closing(Proxy(URL)) as proxy:
        proxy.choose = lose_the_race
        result = driver.attempt("provision", cluster(dns=POWERDNS | {"url": proxy.url, "ca_path": proxy.ca_path}))
    addresses = served("A")
    set_unmanaged_record([])
    assert addresses == {(NAME, "10.0.0.99")}
    result.one("dns.conflict", status="fail", subjects=f"{NAME} A")
    assert result.changes == []
