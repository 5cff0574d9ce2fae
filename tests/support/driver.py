"""Runs the collection's actions in the order of the private role's tasks, without Ansible's start-up cost.

The jobs work in child processes, where their writes are counted and they can be killed before any of them. A host's
batch has a child inside that lab host. The controller's jobs of one wave share a child, and run there side by side in
the real threads. Only the size of each thread pool is limited, unless a test passes `most_threads=None`.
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
from ansible_collections.day0.network.plugins.action import _batch, _step
from ansible_collections.day0.network.plugins.module_utils._batch.runner import run_batch
from ansible_collections.day0.network.plugins.module_utils._core.checks import common
from ansible_collections.day0.network.plugins.module_utils._core.results import unchanged
from ansible_collections.day0.network.plugins.plugin_utils._engine.calls import provider_class
from ansible_collections.day0.network.plugins.plugin_utils._engine.controller import Controller
from ansible_collections.day0.network.plugins.plugin_utils._engine.ending import finish
from ansible_collections.day0.network.plugins.plugin_utils._engine.joining import Runs
from ansible_collections.day0.network.plugins.plugin_utils._jobs.job import Job
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.registry import SECTIONS

from lab import hosts
from support import children
from support.findings import ReportedFindings


class Killed(BaseException):
    """Ends a run at once, as SIGKILL would."""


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
class DrivenRun(ReportedFindings):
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
    """Runs the playbooks' commands in one working folder. A method returns a `DrivenRun` unless it says so."""

    not_booted = ()  # see `hosts_not_booted`

    def __init__(self, folder, credentials=None, groups=None, hostvars=None, **pace):
        """`pace` takes the fields of `children.Pace`."""
        self.folder = folder
        self.credentials = credentials or {}
        self.groups = groups or {}
        self.hostvars = hostvars or {}
        self.aliases = {}  # by a second name in the inventory, the lab's host
        self.pace = children.Pace(**pace)

    def at_once(self, *descriptions):
        """Provision each description in a process of its own, all at the same time, and return their runs."""
        with multiprocessing.get_context("fork").Pool(len(descriptions)) as pool:
            return pool.map(partial(self.attempt, "provision"), descriptions)

    def provision(self, description, **options):
        """Run a provision that must succeed, unless it is killed."""
        return self._succeed("provision", description, **options)

    def teardown(self, description, **options):
        """Run a teardown that must succeed, unless it is killed."""
        return self._succeed("teardown", description, **options)

    def _succeed(self, command, description, **options):
        run = self.attempt(command, description, **options)
        assert run.killed or not run.errors, "\n".join(run.errors)
        return run

    def verify(self, description, **options):
        """Run a verification, which must not write."""
        run = self.attempt("verify", description, sections=["verify"], **options)
        assert run.writes == 0
        return run

    def rehearse(self, description, **options):
        return self.attempt("rehearse", description, sections=["verify"], **options)

    def fails(self, description, command="provision", **options):
        """Run a command that must fail without a write."""
        run = self.attempt(command, description, **options)
        assert run.errors, "the run has no error"
        assert run.writes == 0, "\n".join(run.errors)
        return run

    def refused(self, description, command="provision", **options):
        """Do as `fails` does, and return the errors as one text."""
        return "\n".join(self.fails(description, command, **options).errors)

    def attempt(self, command, description, *, sections=SECTIONS, crashes=False, **options):
        """Run a command with the options of `FakePlay`. An unexpected exception fails a test, unless it `crashes`."""
        play = FakePlay(self, description, **options)
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(self.folder)
                play.run(command, sections)
        except Killed:
            play.result.killed = True
        else:
            report = play.result.report
            assert crashes or common.UNEXPECTED_ERROR.code not in json.dumps(report), report["findings"]
        return play.result


class FakePlay:
    """The test double for Ansible, during one run. The hosts in `off` do not answer SSH."""

    def __init__(
        self, driver, description, *, check=False, force=False, kill_at=None, inventory=None, off=(), strict=False
    ):
        self.driver = driver
        self.check = check
        self.kill_at = kill_at  # the number of writes after which the run is killed
        self.off = off
        self.result = DrivenRun()
        if inventory is None:
            listed = description["nodes"] if isinstance(description.get("nodes"), list) else ()
            inventory = [*hosts.NUMBERS, *(node["name"] for node in listed)]
        hostvars = {name: {} for name in (*inventory, "localhost")}
        hostvars |= {name: {"ansible_host": hosts.Host(name).ip} for name in hosts.NUMBERS}
        hostvars |= {name: hostvars.get(name, {}) | more for name, more in driver.hostvars.items()}
        self.variables = {
            "inventory_hostname": "localhost",
            "ansible_play_batch": ["localhost"],
            "groups": {"all": inventory, **driver.groups},
            "hostvars": hostvars,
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
            self._run_task(FakeStep, step="begin", command=command, parts=sections)
            wave = self._run_task(FakeStep, step="advance")
            while wave["batches"]:
                batches = wave["batches"]["localhost"]
                self.result.waves.append((wave["title"].split()[0], [batch["host"] for batch in batches]))
                for batch in batches:
                    self._run_task(FakeBatch, file=batch["file"])
                wave = self._run_task(FakeStep, step="advance")
            # Two runs at once share the output folder, so report.json could be the other's.
            journal = self.runs.current("localhost")
            self.result.report, _ = finish(journal.state(), journal.diff_of)

    def _run_task(self, action_class, **arguments):
        manager = SimpleNamespace(get_vars=lambda **_: {}, extra_vars={})
        task = SimpleNamespace(args=arguments, check_mode=self.check, diff=True, async_val=0, environment=None)
        task.get_play = lambda: SimpleNamespace(strategy="linear", _uuid="")
        task.get_variable_manager = lambda: manager
        connection = SimpleNamespace(transport="ssh", become=None, _shell=SimpleNamespace(tmpdir=None, env_prefix=str))
        templar = SimpleNamespace(template=lambda value: value)
        action = action_class(task, connection, None, DataLoader(), templar, None)
        action.fake_play = self
        task_result = action.run(task_vars=self.variables)
        self.result.diffs += task_result.get("diff", [])
        return task_result

    def in_child(self, work, host=None, **pace):
        """Return what `work` returns in a child process, and count its writes."""
        kill_at = None if self.kill_at is None else self.kill_at - self.result.writes
        returned = children.call(work, kill_at, host, self.driver.pace._replace(**pace))
        self.result.writes += returned["writes"]
        if returned["result"] is None:
            raise Killed
        return returned["result"]

    def run_batch_on(self, host, jobs):
        """Return the results of a batch, as the module `_batch` would."""
        self.result.jobs += [(job["name"], host, job["writes"]) for job in jobs]
        if host in self.off:
            raise AnsibleConnectionFailure(f"ssh: connect to host {host} port 22: No route to host")
        machine = self.driver.aliases.get(host, host)
        if machine in hosts.NUMBERS and hosts.Host(machine).root.exists():
            return self.in_child(lambda: run_batch(host, jobs), hosts.Host(machine))
        is_declared = any(fnmatch(host, pattern) for pattern in self.driver.not_booted)
        assert is_declared, f"{host} has a job and is not booted. Boot it, or name it in `hosts_not_booted`."
        return [unchanged() for _ in jobs]


class FakeAction:
    """Makes an action use its `fake_play` in place of Ansible's temporary folder, process and connection."""

    @property
    def runs(self):
        return self.fake_play.runs

    def controller(self):
        return ForkingController(super().controller().credentials, lambda message: None, self.fake_play)

    def run_module(self, name, arguments):
        return {"batch_results": self.fake_play.run_batch_on(**json.loads(json.dumps(arguments)))}


class FakeStep(FakeAction, _step.ActionModule):
    pass


class FakeBatch(FakeAction, _batch.ActionModule):
    pass


@dataclass(frozen=True)
class ForkingController(Controller):
    play: FakePlay

    def run_jobs(self, jobs, state):
        for job in jobs:
            if not job.is_probe:
                provider_class(job.name)  # imported once, and not in each child
                self.play.result.jobs.append((job.name, "", job.step == "apply"))

        def work():
            return list(Controller.run_jobs(self, jobs, state).items())

        # A probe waits for many timeouts at once, so it needs all of its threads.
        pace = {"most_threads": None} if any(job.is_probe for job in jobs) else {}
        return {Job(*job): result for job, result in self.play.in_child(work, **pace)}
