"""Runs the collection's actions in the order of the private role's tasks, without Ansible's start-up cost.

Each provider works in a child process, on the controller or inside a lab host, where its writes are counted and it can
be killed before any of them.
"""

import json
import multiprocessing
import tempfile
import threading
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible.errors import AnsibleConnectionFailure
from ansible.parsing.dataloader import DataLoader
from ansible_collections.day0.network.plugins.action import _step, _visit
from ansible_collections.day0.network.plugins.module_utils._batch.runner import run_batch
from ansible_collections.day0.network.plugins.module_utils._core.results import unchanged
from ansible_collections.day0.network.plugins.plugin_utils._engine.calls import provider_class
from ansible_collections.day0.network.plugins.plugin_utils._engine.controller import Controller
from ansible_collections.day0.network.plugins.plugin_utils._engine.ending import finish
from ansible_collections.day0.network.plugins.plugin_utils._engine.joining import Runs
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.registry import SECTIONS

from lab import hosts
from support import children


def _warn_of(host):  # TEMPORARY: this becomes a failure
    import os, warnings

    warnings.warn(f"{host} got a job and is not booted: declare it with hosts_not_booted", stacklevel=1)
    with open("/tmp/team/not_booted.log", "a") as log:
        print(os.environ.get("PYTEST_CURRENT_TEST", "").partition("::")[0], host, file=log)


class Killed(BaseException):
    pass


def hosts_not_booted(*patterns):
    """Return a fixture by which a test file says which hosts it does not boot, and does not care about.

        other_nodes = hosts_not_booted("master[12]", "worker*")

    Such a host reports no change and no finding. A job for any other host that is not booted fails the test.
    """

    @pytest.fixture(scope="module", autouse=True)
    def declare():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Driver, "not_booted", (*Driver.not_booted, *patterns))
            yield

    return declare


@dataclass
class DrivenRun:
    """What one run of the driver did and reported."""

    report: dict = field(default_factory=dict)
    jobs: list = field(default_factory=list)  # in order: the module, its host, and whether it may write
    waves: list = field(default_factory=list)  # of those with hosts: the title's first word, and the hosts
    diffs: list = field(default_factory=list)
    writes: int = 0
    killed: bool = False

    @property
    def changes(self):
        return self.report["changes"]

    @property
    def verdict(self):
        return self.report["verdict"]

    def find(self, check=None, *, status=None, subjects=None, **fields):
        """Return the report's findings that match all that is given.

        `check` is a code, or a `Check` of the catalogue. `subjects` is a name or a list of names that the finding must
        have, perhaps among others. Each further keyword is the value of a field.
        """
        names = {subjects} if isinstance(subjects, str) else set(subjects or ())
        matching = []
        for finding in self.report["findings"]:
            is_the_check = check is None or (finding["check"] == check or finding["id"] == getattr(check, "id", None))
            has_the_fields = all(finding["fields"].get(name) == value for name, value in fields.items())
            has_the_status = status in (None, finding["status"])
            if is_the_check and has_the_status and has_the_fields and names <= set(finding["subjects"]):
                matching.append(finding)
        return matching

    def one(self, check=None, **wanted):
        """Return the only finding that `find` matches. Otherwise fail the test, and show what was reported."""
        matching = self.find(check, **wanted)
        reported = "\n".join([*self.errors, *self.warnings, *self.findings("skipped")])
        assert len(matching) == 1, f"{len(matching)} findings match {check} {wanted}. The run reported:\n{reported}"
        return matching[0]

    def codes(self, status="fail"):
        """Return the set of codes that were reported with this status."""
        return {finding["check"] for finding in self.find(status=status)}

    def subjects(self, check=None, **wanted):
        """Return the sorted subjects of all findings that `find` matches."""
        return sorted({subject for finding in self.find(check, **wanted) for subject in finding["subjects"]})

    def findings(self, status):
        """Return each finding with this status as one text."""
        return ["{check} {subject}: {message}; {fix}".format(**finding) for finding in self.find(status=status)]

    @property
    def errors(self):
        return self.findings("fail")

    faults = errors  # TEMPORARY

    @property
    def warnings(self):
        return self.findings("warn")

    def steps(self, state):
        """Return the path's steps in this state, each as `<name> <step>: <reason>`."""
        lines = []
        for row in self.report["path"]:
            lines += [
                f"{row['name']} {step['step']}: {step['reason']}" for step in row["steps"] if step["state"] == state
            ]
        return lines

    @property
    def first_broken(self):
        """Return the set of steps at which a path breaks first."""
        broken = set()
        for row in self.report["path"]:
            failed = [step["step"] for step in row["steps"] if step["state"] == "failed"]
            broken.update(failed[:1])
        return broken


class Driver:
    not_booted = ()  # see `hosts_not_booted`

    def __init__(self, folder, credentials=None, groups=None, hostvars=None, **pace):
        self.folder, self.credentials, self.groups = folder, credentials or {}, groups or {}
        self.hostvars = hostvars or {}
        self.aliases = {}  # by a second name in the inventory, the lab's host
        self.pace = children.Pace(**pace)

    def at_once(self, *descriptions):
        with multiprocessing.get_context("fork").Pool(len(descriptions)) as pool:
            return pool.map(partial(self.attempt, "provision"), descriptions)

    def provision(self, description, **options):
        outcome = self.attempt("provision", description, **options)
        assert outcome.killed or not outcome.errors
        return outcome

    def teardown(self, description, **options):
        outcome = self.attempt("teardown", description, **options)
        assert outcome.killed or not outcome.errors
        return outcome

    def verify(self, description, **options):
        outcome = self.attempt("verify", description, sections=["verify"], **options)
        assert outcome.writes == 0
        return outcome

    def rehearse(self, description, **options):
        return self.attempt("rehearse", description, sections=["verify"], **options)

    def refused(self, description, command="provision", **options):
        """Return the errors of a run that must fail without a write, as one text."""
        return "\n".join(self.fails(description, command, **options).errors)

    def fails(self, description, command="provision", **options):
        """Return a run that must fail without a write."""
        outcome = self.attempt(command, description, **options)
        assert outcome.errors
        assert outcome.writes == 0
        return outcome

    def attempt(self, command, description, *, sections=SECTIONS, crashes=False, **options):
        """See Play for the options. Unless a test says that it `crashes`, an unexpected exception fails it."""
        play = Play(self, description, **options)
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(self.folder)
                play.run(command, sections)
        except Killed:
            play.outcome.killed = True
        else:
            assert crashes or "platform.unexpected" not in json.dumps(play.outcome.report), play.outcome.report[
                "findings"
            ]
        return play.outcome


class Play:
    """Stands in for Ansible. Nodes that the test did not boot count as already done, unless they are `off`."""

    def __init__(
        self, driver, description, *, check=False, force=False, kill_at=None, inventory=None, off=(), strict=False
    ):
        self.driver, self.check, self.kill_at, self.off = driver, check, kill_at, off
        self.outcome, self.one_child_at_a_time = DrivenRun(), threading.Lock()
        if inventory is None:
            listed = description["nodes"] if isinstance(description.get("nodes"), list) else ()
            inventory = [*hosts.NUMBERS, *(node["name"] for node in listed)]
        self.hostvars = {name: {} for name in (*inventory, "localhost")}
        self.hostvars |= {name: {"ansible_host": hosts.Host(name).ip} for name in hosts.NUMBERS}
        self.hostvars |= {name: self.hostvars.get(name, {}) | more for name, more in driver.hostvars.items()}
        self.variables = {
            "inventory_hostname": "localhost",
            "ansible_play_batch": ["localhost"],
            "groups": {"all": inventory, **driver.groups},
            "hostvars": self.hostvars,
            "day0_cluster": description,
            "day0_force": force,
            "day0_strict": strict,
            "day0_credentials": driver.credentials,
        }

    def run(self, command, sections):
        # A child would inherit the locks that another run's thread holds, such as those of `cached_property`.
        assert threading.current_thread() is threading.main_thread(), "give each run a process of its own"
        with tempfile.TemporaryDirectory() as folder:
            self.runs = Runs(Path(folder))
            self._task(_step, step="begin", command=command, parts=sections)
            while (wave := self._task(_step, step="advance"))["shares"]:
                tickets = wave["shares"]["localhost"]
                self.outcome.waves.append((wave["title"].split()[0], [ticket["host"] for ticket in tickets]))
                for ticket in tickets:
                    self._task(_visit, stop=ticket["file"])
            # Two runs at once share the output folder, so report.json could be the other's.
            journal = self.runs.current("localhost")
            self.outcome.report, _ = finish(journal.state(), journal.diff_of)

    def _task(self, plugin, **arguments):
        play = self

        class Action(plugin.ActionModule):
            runs = play.runs

            def controller(self):
                return ForkingController(play, super().controller().credentials)

            def _execute_module(self, name, given, task_vars):
                return {"answers": play.on_host(**json.loads(json.dumps(given)))}

        manager = SimpleNamespace(get_vars=lambda **_: {}, extra_vars={})
        task = SimpleNamespace(args=arguments, check_mode=self.check, diff=True, async_val=0, environment=None)
        task.get_play, task.get_variable_manager = lambda: SimpleNamespace(strategy="linear", _uuid=""), lambda: manager
        connection = SimpleNamespace(transport="ssh", become=None, _shell=SimpleNamespace(tmpdir=None, env_prefix=str))
        templar = SimpleNamespace(template=lambda value: value)
        result = Action(task, connection, None, DataLoader(), templar, None).run(task_vars=self.variables)
        self.outcome.diffs += result.get("diff", [])
        return result

    def in_child(self, work, host=None, **pace):
        with self.one_child_at_a_time:
            kill_at = None if self.kill_at is None else self.kill_at - self.outcome.writes
            answer = children.call(work, kill_at, host, self.driver.pace._replace(**pace))
            self.outcome.writes += answer["writes"]
        if answer["result"] is None:
            raise Killed
        return answer["result"]

    def on_host(self, host, errands):
        self.outcome.jobs += [(errand["name"], host, errand["writes"]) for errand in errands]
        if host in self.off:
            raise AnsibleConnectionFailure(f"ssh: connect to host {host} port 22: No route to host")
        machine = self.driver.aliases.get(host, host)
        if machine not in hosts.NUMBERS or not hosts.Host(machine).root.exists():
            if not any(fnmatch(host, pattern) for pattern in self.driver.not_booted):
                _warn_of(host)
            return [unchanged() for _ in errands]
        return self.in_child(lambda: run_batch(host, errands), hosts.Host(machine))


class ForkingController(Controller):
    def __init__(self, play, credentials):
        super().__init__(credentials, lambda message: None)
        vars(self)["play"] = play

    def call(self, job, state, waiting_for):
        if job.step in ("look", "compare", "apply", "read"):
            with self.play.one_child_at_a_time:  # or another job's child could inherit a half-done import
                provider_class(job.name)  # imported once, not in each child
            self.play.outcome.jobs.append((job.name, "", job.step == "apply"))
        work = partial(super().call, job, state, waiting_for)
        return self.play.in_child(work, most_threads=None) if job.is_probe else self.play.in_child(work)
