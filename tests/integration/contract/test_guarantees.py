"""The guarantees of every provider, written once and run on every bench."""

from itertools import count

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs import registry

from integration.contract.benches import BENCHES
from integration.contract.benches.base import Bench, HostBench
from integration.contract.benches.daemons import DhcpBench
from integration.contract.benches.nodes import NodeBench
from integration.contract.topics import Topic, topic


@pytest.mark.apis
def test_every_provider_has_a_bench():
    readers = {entry.rules_reader.name for entry in registry.PROVIDERS if entry.rules_reader}
    assert {bench.module for bench in BENCHES} == set(registry.MODULES) - readers


@topic(Topic.FIRST_RUN)
def test_preview_is_exact_and_a_second_run_writes_nothing(bench):
    description = bench.description()
    preview = bench.driver.provision(description, check=True)
    assert preview.changes
    assert (preview.writes, bench.state(), bench.works()) == (0, bench.baseline, False)

    real = bench.driver.provision(description)
    assert (real.changes, real.diffs) == (preview.changes, preview.diffs)
    assert real.writes
    assert bench.works()

    provisioned = bench.state()
    again = bench.driver.provision(description)
    assert (again.changes, again.writes, bench.state()) == ([], 0, provisioned)

    removal = bench.driver.teardown(description, check=True)
    assert (removal.writes, bench.state()) == (0, provisioned)
    assert bench.driver.teardown(description).changes == removal.changes
    assert [name for name in removal.report["removed_nodes"] if " " in name] == []  # each is a node or its address
    assert not bench.works()
    assert bench.driver.teardown(description).writes == 0


@topic(Topic.ROUTINE)
def test_drift_is_repaired(bench):
    bench.driver.provision(bench.description())
    bench.drift()
    assert not bench.works()
    assert bench.driver.provision(bench.description()).changes
    assert bench.works()


@topic(Topic.BASICS)
def test_object_that_left_the_plan_is_removed(bench):
    bench.driver.provision(bench.description(extra=True))
    assert bench.has_extra()
    bench.driver.provision(bench.description())
    assert not bench.has_extra()
    assert bench.works()


@topic(Topic.ROUTINE)
def test_two_clusters_do_not_change_each_other(bench):
    bench.driver.provision(bench.description())
    bench.driver.provision(bench.description(second=True))
    assert bench.works()
    assert bench.driver.provision(bench.description()).changes == []
    bench.driver.teardown(bench.for_teardown())
    assert bench.works(second=True)
    assert bench.driver.provision(bench.description(second=True)).changes == []
    bench.driver.teardown(bench.for_teardown(second=True))  # it may be on a host that the bench's state leaves out


@topic(Topic.BASICS)
def test_equal_unmanaged_object_is_used_and_kept(bench):
    if bench.equal_unmanaged_object is None:
        pytest.skip("here nobody else can make an equal object")
    with bench.equal_unmanaged_object():
        before = bench.state()
        bench.driver.provision(bench.description(extra=True))
        assert bench.works()
        bench.driver.teardown(bench.for_teardown())
        assert bench.has_extra()
        assert bench.state() == before


@topic(Topic.BASICS)
def test_conflicting_object_is_named_and_nothing_is_written(bench):
    with bench.conflicting_object() as name:
        before = bench.state()
        assert name in bench.driver.refused(bench.description(extra=True))
        assert bench.state() == before


@topic(Topic.LIFE_CYCLE)
def test_error_in_another_section_stops_this_sections_writes(bench):
    other = "load_balancer" if bench.section == "dns" else "dns"
    provider = "bind" if other == "dns" else "haproxy"
    description = bench.description() | {other: {"provider": provider, "host": "nowhere"}}
    outcome = bench.driver.attempt("provision", description)
    assert [failure for failure in outcome.errors if "nowhere" in failure]
    assert outcome.jobs
    assert (outcome.writes, bench.state()) == (0, bench.baseline)


def kill_before_each_write(bench, look):
    """Kill a provision and a teardown before each write. Call `look` after each kill, and check that runs converge."""
    description, driver, before = bench.description(), bench.driver, bench.state()
    driver.provision(description)
    look("after the run")
    assert bench.works()
    finished = bench.shape()
    driver.teardown(description)

    def interrupt(run, kill_at):
        """Run until it ends by itself, and return True if it was killed on the way."""
        kills = 0
        while run(description, kill_at=kill_at).killed:
            kills += 1
            look(f"{run.__name__}, killed after {kill_at * kills} writes")
            assert kills < 200
            if not bench.resumes:
                run(description)
                break
        return kills > 0

    for kill_at in count(1):
        killed = interrupt(driver.provision, kill_at)
        assert bench.shape() == finished, f"provision, killed after {kill_at} writes"
        killed |= interrupt(driver.teardown, kill_at)
        assert bench.state() == before, f"teardown, killed after {kill_at} writes"
        assert killed or kill_at > 1
        if bench.resumes or not killed:
            break


@pytest.mark.only(where=lambda started: issubclass(started, HostBench))
@topic(Topic.INTERRUPTION_ON_NEW_HOST)
def test_run_converges_after_a_kill_on_a_new_host(bench):
    """Interrupt the installation and first start of a daemon too. For an API, the next test covers everything."""
    kill_before_each_write(bench, lambda moment: None)


@topic(Topic.INTERRUPTION)
def test_run_converges_after_a_kill_and_other_clients_are_served_throughout(bench):
    with bench.in_use() as ask:
        before, open_before = ask(), bench.may_close()
        assert all(before.values()), before
        assert all(all(answers) for answers in open_before.values())
        preview = bench.driver.provision(bench.description(), check=True)
        named = str([warning for warning in preview.findings("warn") if warning.startswith("security_groups.closes")])
        assert [name for name in open_before if name not in named] == []

        def look(moment):
            assert ask() == before, moment
            assert bench.works(second=True), moment

        bench.driver.provision(bench.description(second=True))
        kill_before_each_write(bench, look)
        look("after the teardown")
        bench.driver.teardown(bench.for_teardown(second=True))
        assert (ask(), bench.may_close()) == (before, open_before)


@topic(Topic.BASICS)
def test_unmanaged_neighbour_keeps_working(bench):
    with bench.neighbour() as still_works:
        before = bench.state()
        assert still_works()
        bench.driver.provision(bench.description())
        assert bench.works()
        assert still_works()
        assert bench.driver.provision(bench.description()).changes == []
        bench.driver.teardown(bench.for_teardown())
        assert still_works()
        assert bench.state() == before


@topic(Topic.PARTIAL_DESCRIPTION)
def test_teardown_without_nodes_removes_everything_or_fails(bench):
    bench.driver.provision(bench.description())
    outcome = bench.driver.attempt("teardown", Bench.for_teardown(bench))
    assert bool(outcome.errors) == bench.works() == isinstance(bench, NodeBench)


@topic(Topic.SCALE)
def test_tasks_and_bulk_writes_do_not_grow_with_the_nodes(bench):
    """Count the waves, each of which is one Ansible task with one batch for each host."""

    def cost(workers):
        made = bench.driver.provision(bench.description(workers=workers))
        idle = bench.driver.provision(bench.description(workers=workers))
        bench.driver.teardown(bench.for_teardown())
        place = next(host for module, host, writes in made.jobs if module == bench.module and writes)
        calls = [[writes for *job, writes in run.jobs if job == [bench.module, place]] for run in (made, idle)]
        assert calls == [[False, True], [False]]
        assert all(len(hosts) == len(set(hosts)) for _, hosts in made.waves)
        return (len(made.waves), len(idle.waves)), made.writes

    many = 30 if bench.has_bulk_writes else 4
    if isinstance(bench, DhcpBench):
        cost(many)  # clears the stale leases of earlier tests, which takes a write of its own
    (few_waves, few_writes), (many_waves, many_writes) = cost(1), cost(many)
    assert few_waves == many_waves
    assert many_writes == few_writes or not bench.has_bulk_writes
