"""The summary that ends a run, and how findings are grouped for it and for report.json."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.findings import Check, CheckClass
from ansible_collections.day0.network.plugins.plugin_utils._report.report import make_report
from ansible_collections.day0.network.plugins.plugin_utils._report.run_info import start_of_run
from ansible_collections.day0.network.plugins.plugin_utils._report.summary import summary

from support.clusters import cluster

RUN = start_of_run(None)
NO_PTR = Check("dns.reverse", CheckClass.NOT_READY, "{server} has no PTR for {subjects}.", "Add the PTR.")
CLOSED = Check("dns.endpoints", CheckClass.NOT_READY, "The port of {subjects} is closed.", "Run:\nopen {subjects}")
RESTART = Check("dhcp.restart", CheckClass.ADVICE, "The VM {subjects} is running.", "Stop and start it.")


def not_ready(findings):
    return make_report("verify", RUN, findings, verdict="not_ready")


def test_summary_has_the_verdict_then_each_message_with_its_fix_then_the_next_step():
    findings = [
        NO_PTR.about("m0", server="ns1"),
        CLOSED.about("api").measured_on("bastion"),
        NO_PTR.about("m1", server="ns1"),
        NO_PTR.about("m2", server="ns2"),
    ]
    assert summary(not_ready(findings), ["out/report.json"]).splitlines() == [
        "NOT READY. verify of the cluster: 3 errors",
        "",
        "Errors",
        "  [dns.reverse] ns1 has no PTR for m0, m1.",
        "  [dns.reverse] ns2 has no PTR for m2.",
        "    Fix: Add the PTR.",
        "  [dns.endpoints, from bastion] The port of api is closed.",
        "    Fix: Run:",
        "      open api",
        "",
        "Files",
        "  out/report.json",
        "",
        "Next: fix the errors above, and run day0.network.verify again.",
    ]


def test_report_keeps_every_subject_of_findings_that_it_groups():
    names = [f"node{number}" for number in range(20)]
    (finding,) = not_ready([NO_PTR.about(name, server="ns1") for name in names])["findings"]
    assert finding["subjects"] == names


def test_only_the_summary_shortens_a_long_run_of_one_check():
    report = not_ready([*(NO_PTR.about("m0", server=f"ns{number}") for number in range(20)), CLOSED.about("api")])
    text = summary(report, [])
    assert len(report["findings"]) == 21
    assert text.count("has no PTR") == 6
    assert "and 14 more of this check" in text
    assert "The port of api is closed." in text


def test_unchecked_steps_are_listed_by_the_way_to_check_them_and_the_first_is_the_next_step():
    def path_of(kind, name, **fixes):
        steps = [
            {"step": step, "state": "not_seen", "check": "", "reason": f"No {step}.", "fix": fix}
            for step, fix in fixes.items()
        ]
        return {"walker": kind, "name": name, "steps": steps}

    path = [path_of("node", f"n{number}", link="Move.", api="Rehearse.", peers="Move.") for number in range(6)]
    path += [path_of("clients", "clients", api="Rehearse."), path_of("installer", "installer", api="Ask.")]
    text = summary(make_report("verify", RUN, [], verdict="unproven", path=path), [])
    assert text.partition("Not checked\n")[2].splitlines()[:5] == [
        "  link: No link.",
        "  node-to-node traffic: No peers.",
        "    To check it: Move.",
        "  api, of n0, n1, n2, n3, n4, n5, clients: No api.",
        "    To check it: Rehearse.",
    ]
    assert "Next: follow each `To check it` above, starting with this one: Move." in text


def heading_of(run):
    return summary(run.report, []).partition(".")[0].removesuffix(", WITH WARNINGS")


def next_step_of(run):
    return " ".join(summary(run.report, []).rpartition("Next: ")[2].split())


def test_plan_preview_and_provision_each_name_the_next_command(driver, tmp_path):
    description = cluster(cni="antrea", sysctls=None, manifests=str(tmp_path))
    planned = driver.attempt("plan", description, sections=[])
    assert heading_of(planned) == "SOUND ON PAPER"
    assert next_step_of(planned) == "run day0.network.provision with --check --diff, to see what it would change."
    assert next_step_of(driver.provision(description, check=True)).startswith("run the same command without --check")
    provisioned = driver.provision(description)
    assert (heading_of(provisioned), next_step_of(provisioned)) == ("DONE", "run day0.network.verify, for a verdict.")


def test_next_step_names_the_work_of_other_teams(driver):
    run = driver.provision(cluster(dns="external"))
    assert next_step_of(run).startswith("our part is done. Pending with others, or by hand: dns.")


def test_next_step_asks_for_undelivered_manifests(driver):
    run = driver.provision(cluster(phase="install", cni="antrea", sysctls=None, dns="external"))
    assert next_step_of(run).startswith("deliver the files")


@pytest.mark.parametrize(("command", "then"), [("teardown", ""), ("provision", ", and run day0.network.verify")])
def test_next_step_asks_for_a_pending_restart(command, then):
    last_line = summary(make_report(command, RUN, [RESTART.about("100")]), []).splitlines()[-1]
    assert last_line == f"Next: stop and start the VMs that the warnings above name{then}."
