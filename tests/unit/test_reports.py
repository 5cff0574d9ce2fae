"""The summary, report.html, junit.xml and changes.diff, as their readers get them."""

from xml.etree import ElementTree

from ansible_collections.day0.network.plugins.module_utils._core.findings import fault, warning
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.registry import SECTIONS
from ansible_collections.day0.network.plugins.plugin_utils._report.junit import junit
from ansible_collections.day0.network.plugins.plugin_utils._report.page import page
from ansible_collections.day0.network.plugins.plugin_utils._report.report import make_report
from ansible_collections.day0.network.plugins.plugin_utils._report.run_info import start_of_run
from ansible_collections.day0.network.plugins.plugin_utils._report.summary import summary

from support.clusters import cluster

RUN = start_of_run(None)


def test_junit_has_a_case_for_each_finding():
    about = {"check": "dns.reverse", "subject": "a<b\x1b", "message": 'says "x" & y', "fix": "add it"}
    findings = [about | {"status": status} for status in ("fail", "warn", "skipped", "pass")]
    (suite,) = ElementTree.fromstring(junit({"command": "verify", "cluster": "okd", "findings": findings}))
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", "1", "1"]
    assert [case[0].tag for case in suite] == ["failure", "system-out", "skipped", "system-out"]
    assert (suite[0].get("name"), suite[0][0].get("message")) == ("a<b?", 'says "x" & y. Fix: add it')


def test_the_page_tells_what_was_written_from_what_was_not():
    made, unsure, left = (
        {"section": "dns", "host": "services", "action": "create", "kind": "record", "name": name}
        for name in ("<first>", "second", "third")
    )
    report = make_report("provision", False, RUN, None, [], [made, unsure | {"unconfirmed": True}], [left], [])
    tables = page(report, None).split("<summary>")[1:]
    assert [table.partition("</summary>")[0].split()[0] for table in tables] == ["Changed:", "Under", "Not"]
    assert all(name in table for name, table in zip(("&lt;first&gt;", "second", "third"), tables, strict=True))


def finding(subject, message="it is missing", fix="add it", check="dns.reverse"):
    return fault(check, subject, message, fix)


def test_the_summary_leads_with_the_verdict_says_each_cause_once_and_ends_with_the_next_step():
    found = [finding("m0"), finding("api", fix="open it", check="dns.endpoints"), finding("m1"), finding("m2", "wrong")]
    lines = summary(
        make_report("verify", False, RUN, None, found, [], [], [], "not_ready"), ["out/report.json"]
    ).splitlines()
    assert lines[0] == "NOT READY. verify of the cluster: 4 faults"
    assert lines[3:8] == [
        "  m0, m1 [dns.reverse]",
        "    it is missing",
        "  m2 [dns.reverse]",
        "    wrong",
        "    Fix for these 2: add it",
    ]
    assert lines[-1] == "Next: fix the faults above, and run day0.network.verify again."


def test_the_summary_names_a_subject_once_for_one_cause():
    report = make_report("verify", False, RUN, None, [finding("m0"), finding("m0", "wrong")], [], [], [], "not_ready")
    assert "Faults\n  m0 [dns.reverse]\n    it is missing\n    wrong\n    Fix for these 2" in summary(report, [])


def test_steps_that_were_not_seen_are_grouped_by_the_way_to_see_them_and_the_first_comes_next():
    def walked(walker, name, **fixes):
        steps = [
            {"step": step, "state": "not_seen", "check": "", "reason": f"no {step}", "fix": fix}
            for step, fix in fixes.items()
        ]
        return {"walker": walker, "name": name, "steps": steps}

    path = [walked("node", f"n{number}", link="move", api="rehearse", peers="move") for number in range(6)]
    path += [walked("clients", "clients", api="rehearse"), walked("installer", "installer", api="ask")]
    text = summary(make_report("verify", False, RUN, None, [], [], [], [], "unproven", path), [])
    assert text.partition("Not seen\n")[2].splitlines()[:5] == [
        "  link: no link",
        "  peers: no peers",
        "    To see it: move",
        "  api, of n0, n1, n2, n3, n4, n5, clients: no api",
        "    To see it: rehearse",
    ]
    assert "Next: follow each `To see it` above, starting with: move." in text


def test_what_several_checks_find_is_said_once():
    found = [finding("m0", check=check) for check in ("platform.nic", "dhcp.nic")]
    lines = summary(make_report("verify", False, RUN, None, found, [], [], [], "not_ready"), []).splitlines()
    assert lines[3:7] == ["  m0 [platform.nic, dhcp.nic]", "    it is missing", "    Fix: add it", ""]


def test_each_run_names_what_follows_it(driver, tmp_path):
    def ends(outcome):
        text = summary(outcome.report, [])
        return text.partition(".")[0].removesuffix(", WITH WARNINGS"), " ".join(text.rpartition("Next: ")[2].split())

    ours, unverified = cluster(cni="antrea", sysctls=None, manifests=str(tmp_path)), {"sections": SECTIONS}
    assert ends(driver.attempt("plan", ours, sections=[])) == (
        "SOUND ON PAPER",
        "run day0.network.provision with --check --diff, to see what it would change.",
    )
    assert ends(driver.provision(ours, check=True))[1].startswith("run the same command without --check")
    assert ends(driver.provision(ours, **unverified)) == ("DONE", "run day0.network.verify, for a verdict.")
    assert ends(driver.provision(cluster(dns="external")))[1].startswith(
        "our part is done. Pending with others, or by hand: dns."
    )
    assert ends(driver.provision(cluster(phase="install", cni="antrea", sysctls=None, dns="external")))[1].startswith(
        "deliver the files"
    )


def test_a_change_that_waits_for_a_restart_is_not_the_end():
    waiting = [warning("dhcp.restart", "VM 100", "it is running", "stop and start it")]
    for command, then in (("teardown", ""), ("provision", ", and run day0.network.verify")):
        last = summary(make_report(command, False, RUN, None, waiting, [], [], []), []).splitlines()[-1]
        assert last == f"Next: stop and start the VMs that the warnings above name{then}."


def test_changes_diff_has_a_preview_then_the_run_and_never_an_earlier_runs(driver, tmp_path):
    description = cluster(cni="antrea", sysctls={"extra": {"vm.swappiness": 1}}, manifests=str(tmp_path))
    path = driver.folder / "day0-out/okd.example.com/changes.diff"
    driver.provision(description, check=True)
    title, *preview = path.read_text().splitlines()
    assert title.startswith("# provision of okd.example.com: 2 changes to make")
    assert preview[0].startswith(f"--- sysctls: {tmp_path}/openshift/")
    assert "+kind: MachineConfig" in preview

    driver.provision(description)
    assert path.read_text().splitlines() == [title.replace(" to make", ""), *preview]
    driver.provision(description)
    assert path.read_text() == ""
    driver.teardown(description, force=True)
    assert "-kind: MachineConfig" in path.read_text().splitlines()
