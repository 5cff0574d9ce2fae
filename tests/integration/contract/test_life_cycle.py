"""The changes that a cluster goes through after its first run, on every provider."""

import copy
import json
import re
from itertools import count

from integration.contract.topics import Topic, topic
from support.clusters import changed, node
from support.driver import Driver

NEW_MAC = "00:50:56:00:00:99"


def lines_that_differ(outcome):
    sides = [{line for diff in outcome.diffs for line in diff[side].splitlines()} for side in ("before", "after")]
    return sides[0] - sides[1], sides[1] - sides[0]


@topic(Topic.LIFE_CYCLE)
def test_series_of_changes_ends_in_the_same_state_as_a_fresh_start(bench):
    provision, grown = bench.driver.provision, bench.description(workers=2)
    bootstrap = node("bootstrap", "bootstrap", 9)
    young = {"phase": "install", "cni": "calico"}
    first, grown = (d | young | {"nodes": [*d["nodes"], bootstrap]} for d in (bench.description(), grown))
    provision(first)

    removed, added = lines_that_differ(provision(grown))
    others = r"master\d|worker0|bootstrap|10\.0\.0\.(9|1[012]|20)\b"
    assert len(re.findall(others, "\n".join(added))) == len(re.findall(others, "\n".join(removed))), added

    steps = [
        lambda d: changed(d, worker1={"ip": "10.0.0.40"}),
        lambda d: changed(d, master1={"ip": "10.0.0.12"}, master2={"ip": "10.0.0.11"}),
        lambda d: changed(d, worker1={"mac": NEW_MAC}),
        lambda d: d | {"cni": bench.description().get("cni")},
        lambda d: d | {"phase": "running"},
    ]
    description = grown
    with bench.macs_put_back():
        for step in steps:
            description = step(copy.deepcopy(description))
            provision(description)
        assert provision(description).changes == []
        after_the_changes = bench.shape()
        assert bench.works()
        bench.driver.teardown(bench.for_teardown())
        provision(description)
        assert bench.shape() == after_the_changes
        assert not re.search(r"bootstrap|10\.0\.0\.(9|21)\b", json.dumps(bench.driver.teardown(description).diffs))


@topic(Topic.OTHER_RUNS)
def test_cluster_with_a_similar_name_is_not_touched(bench):
    bench.driver.provision(bench.description())
    for name in ("ok", "okd2", "okd-b", "kd", "b.okd"):
        assert bench.driver.attempt("teardown", bench.for_teardown() | {"name": name}).writes == 0, name
    assert bench.works()


@topic(Topic.NO_GAP)
def test_service_that_both_plans_have_is_never_cut_between_two_writes(bench):
    old, new = bench.description(extra=True), changed(bench.description(), master2={"ip": "10.0.0.42"})
    new |= {"features": ["ipsec"]} if bench.section == "security_groups" else {}
    bench.driver.provision(old)
    for kill_at in count(1):
        killed = bench.driver.provision(new, kill_at=1 if bench.resumes else kill_at).killed
        assert bench.works(), f"after {kill_at} writes"
        if not killed:
            break
        assert kill_at < 200


@topic(Topic.OTHER_RUNS)
def test_two_runs_at_once_converge_or_ask_for_another_run(bench):
    description = bench.description()
    bench.driver.provision(description)
    finished = bench.shape()
    bench.driver.teardown(description)
    outcomes = bench.driver.at_once(description, description)
    errors = [error for outcome in outcomes for error in outcome.errors]
    if errors:
        assert not bench.has_lock, errors
        assert all("run again" in error.lower() for error in errors), errors
        bench.driver.provision(description)
    assert bench.shape() == finished


@topic(Topic.OTHER_RUNS)
def test_empty_list_of_nodes_removes_nothing(bench):
    description = bench.description(extra=True)
    bench.driver.provision(description)
    provisioned = bench.state()
    if bench.serves_nodes:
        assert bench.driver.refused(description | {"nodes": []})
    else:
        bench.driver.attempt("provision", description | {"nodes": []})
        assert bench.works()

    masters, workers = description["nodes"][:3], description["nodes"][3:]
    variables = {entry["name"]: {"ip": entry["ip"], "mac": entry["mac"]} for entry in masters + workers}
    by_group = description | {"nodes": {"groups": {"master": "masters", "worker": "workers", "bootstrap": "first"}}}
    groups = {"masters": [entry["name"] for entry in masters], "first": []}
    driver = Driver(bench.folder, bench.driver.credentials, groups | {"workers": []}, variables)
    if bench.serves_nodes or bench.section == "security_groups":
        assert "the inventory group workers is empty" in driver.refused(by_group)
        assert bench.state() == provisioned
        assert driver.provision(by_group, force=True).changes
    assert not driver.attempt("provision", by_group).errors

    driver.groups["workers"] = ["worker0", "worker1"]
    driver.provision(by_group)
    driver.groups["workers"] = ["worker0"]
    driver.provision(by_group)  # one node less is no accident
