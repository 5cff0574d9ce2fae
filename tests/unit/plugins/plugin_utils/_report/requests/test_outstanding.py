"""requests/outstanding/, the list of what another team has still to do."""

import csv
import io

from ansible_collections.day0.network.plugins.module_utils._core.findings import Check, CheckClass
from ansible_collections.day0.network.plugins.plugin_utils._report.output import write_outstanding
from ansible_collections.day0.network.plugins.plugin_utils._report.requests import outstanding_requests

from support.clusters import NOTHING, cluster
from support.planning import plan

ALL_EXTERNAL = cluster(**dict.fromkeys(NOTHING, "external"), cni="antrea")


def check(code, check_class=CheckClass.NOT_READY, message="Something is wrong with {subjects}."):
    return Check(code, check_class, message, "Add it.")


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def outstanding_in(section, *findings, description=ALL_EXTERNAL):
    return rows(outstanding_requests(plan(description).model, findings)[f"outstanding/{section}.csv"])


def test_dns_team_gets_all_twenty_of_twenty_missing_ptr_records():
    description = cluster(workers=17, dns="external")
    names = [node["name"] for node in description["nodes"]]
    records = [f"{node['ip']} PTR {node['name']}.okd.example.com" for node in description["nodes"]]
    missing = check("dns.reverse")
    one_each = [missing.about(name, records=[record]) for name, record in zip(names, records, strict=True)]
    assert len(records) == 20
    for findings in (one_each, [missing.about(names, records=records)]):
        listed = outstanding_in("dns", *findings, description=description)
        assert ", ".join(row["Subject"] for row in listed).split(", ") == names
        assert "; ".join(row["Wanted"] for row in listed).split("; ") == records


def test_team_gets_only_the_errors_and_warnings_of_its_own_section():
    findings = [
        check("dns.reverse").about("master0"),
        check("dns.forward", CheckClass.PASSED).about("a"),
        check("dns.extra", CheckClass.ADVICE, "It said {reply}.").about("=x", reply="two\nlines"),
        check("dhcp.offer").about("a"),
    ]
    written = outstanding_requests(plan(cluster(dns="external", dhcp="static")).model, findings)
    assert [name for name, text in written.items() if text] == ["outstanding/dns.md", "outstanding/dns.csv"]
    listed = [(row["Subject"], row["Stops the install"]) for row in rows(written["outstanding/dns.csv"])]
    assert listed == [("master0", "yes"), ("'=x", "no")]
    assert "| =x | It said two lines. | Add it. |" in written["outstanding/dns.md"]


def test_finding_from_several_places_is_one_row():
    missing = check("dns.reverse").about("master0")
    (row,) = outstanding_in("dns", *(missing.measured_on(place) for place in ("bastion", "worker0", "bastion")))
    assert row["Measured from"] == "bastion, worker0"


def test_missing_reservations_and_pools_come_with_the_values_to_set():
    (row,) = outstanding_in("dhcp", *(check("dhcp.offer").about(name) for name in ("master0", "worker0")))
    assert row["Wanted"] == "52:54:00:00:00:10 gets 10.0.0.10; 52:54:00:00:00:20 gets 10.0.0.20"
    (row,) = outstanding_in("load_balancer", check("load_balancer.pool").about("tcp/443"))
    assert row["Wanted"] == "10.0.0.2 leads to worker0 10.0.0.20"


def test_work_stays_listed_until_a_run_has_checked_it(tmp_path):
    def listed_after(check_class):
        write_outstanding(
            tmp_path, plan(ALL_EXTERNAL).model, [check("load_balancer.pool", check_class).about("tcp/443")]
        )
        path = tmp_path / "requests/outstanding/load_balancer.csv"
        return [row["Stops the install"] for row in rows(path.read_text())] if path.exists() else None

    assert listed_after(CheckClass.UNPROVEN) is None
    assert listed_after(CheckClass.NOT_READY) == ["yes"]
    assert listed_after(CheckClass.UNPROVEN) == ["not checked"]
    assert listed_after(CheckClass.PASSED) is None
