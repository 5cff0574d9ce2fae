"""Drives a Run as the playbooks do, without Ansible's start-up cost. Molecule covers the playbooks themselves."""

import gc
import importlib
import json
import multiprocessing
import os
import shutil
import socket
import time
import traceback
from dataclasses import dataclass, field
from functools import partial

import dns.query
import dns.update
import proxmoxer.backends.https  # noqa: F401 (or each call would import it anew)
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.day0.network.plugins.plugin_utils.catalog.providers import PROVIDERS
from ansible_collections.day0.network.plugins.plugin_utils.description.readers.inventory import Inventory
from ansible_collections.day0.network.plugins.plugin_utils.running import controller
from ansible_collections.day0.network.plugins.plugin_utils.running.run import Run
from pyVmomi import SoapStubAdapter

from lab import hosts
from lab.shell import CHECKOUT
from support import tripwire

ON_HOST = """
import importlib, json, sys
sys.path.insert(0, "/opt/driver")
from module_utils.reconcile import reconcile
from tripwire import Tripwire
job = json.load(sys.stdin)
if job["module"] == "probe":
    from module_utils.probes.survey import run_job
    Tripwire(None, 1).finish(run_job(**job["params"]))
provider = getattr(importlib.import_module(job["module"]), job["class"])
wire = Tripwire(job["kill_at"], 1)
wire.finish(reconcile(provider(job["params"]), job["check_mode"]))
"""
UNCHANGED = {"changed": False, "changes": [], "diff": [], "facts": {}, "findings": []}


class Killed(Exception):
    pass


@dataclass
class Outcome:
    report: dict = field(default_factory=dict)
    calls: list = field(default_factory=list)  # (target, check mode)
    diffs: list = field(default_factory=list)
    writes: int = 0
    killed: bool = False

    @property
    def changes(self):
        return self.report["changes"]

    def findings(self, status):
        found = (finding for finding in self.report["findings"] if finding["status"] == status)
        return ["{check} {subject}: {message}; {fix}".format(**finding) for finding in found]

    @property
    def faults(self):
        return self.findings("fail")


class Driver:
    """`hurried` shortens a provider's pauses, and `longest_wait` the time-outs that it sets."""

    def __init__(self, folder, credentials=None, groups=None, *, hurried=False, longest_wait=None):
        self.folder, self.credentials, self.groups = folder, credentials or {}, groups or {}
        self.hurried, self.longest_wait = hurried, longest_wait

    def at_once(self, *descriptions):
        with multiprocessing.get_context("fork").Pool(len(descriptions)) as pool:
            return pool.map(partial(self.attempt, "provision"), descriptions)

    def provision(self, description, **options):
        outcome = self.attempt("provision", description, **options)
        assert outcome.killed or not outcome.faults
        return outcome

    def teardown(self, description, **options):
        outcome = self.attempt("teardown", description, **options)
        assert outcome.killed or not outcome.faults
        return outcome

    def verify(self, description):
        outcome = self.attempt("verify", description, sections=["verify"])
        assert outcome.writes == 0
        return outcome

    def refused(self, description, command="provision", **options):
        """The faults of a run that must fail without a write."""
        outcome = self.attempt(command, description, **options)
        assert outcome.faults
        assert outcome.writes == 0
        return "\n".join(outcome.faults)

    def attempt(self, command, description, *, check=False, force=False, kill_at=None, sections=PROVIDERS):
        outcome = Outcome()

        def execute(target, arguments, check_mode):
            remaining = None if kill_at is None else kill_at - outcome.writes
            call = _on_host if target.host else partial(_on_controller, self)
            answer = call(target, arguments, check_mode, remaining)
            outcome.writes += answer["writes"]
            outcome.calls.append((target, check_mode))
            if answer["result"] is None:
                raise Killed
            outcome.diffs += answer["result"]["diff"] if check_mode == check else []
            return answer["result"]

        names = [*hosts.NUMBERS, *(node["name"] for node in description.get("nodes") or ())]
        known = {name: {"ansible_host": hosts.Host(name).ip} for name in hosts.NUMBERS}
        run = Run(command, check, force, chosen=set(sections))
        run.start(description, self.folder, Inventory({"all": names, **self.groups}, lambda name: known.get(name, {})))
        try:
            for target in run.select():
                run.compare(target, execute, self.credentials)
            for target in run.decide():
                run.apply(target, execute, self.credentials)
            for _ in range(3):
                for target in run.next_probes():
                    run.probe(target, execute, self.credentials)
            outcome.report = run.finish()
        except Killed:
            outcome.killed = True
        return outcome


def _provider(target):
    return importlib.import_module(f"ansible_collections.day0.network.plugins.modules.{target.module}").PROVIDER


def _instrument(driver, wire):
    """In the provider's process: count the writes that the audit hook cannot see, and bend time."""
    send, invoke = dns.query.tcp, SoapStubAdapter.InvokeMethod
    sleep, set_timeout, set_default = time.sleep, socket.socket.settimeout, socket.setdefaulttimeout

    def shortened(seconds):
        return min(seconds, driver.longest_wait) if seconds and driver.longest_wait else seconds

    def counted_update(message, where, timeout, **options):
        if isinstance(message, dns.update.UpdateMessage) and message.update:
            wire.trip()
        return send(message, where, shortened(timeout), **options)

    def counted_method(stub, subject, method, *more):
        if method.wsdlName.startswith("Reconfig"):
            wire.trip()
        return invoke(stub, subject, method, *more)

    dns.query.tcp, SoapStubAdapter.InvokeMethod = counted_update, counted_method
    socket.socket.settimeout = lambda connection, seconds: set_timeout(connection, shortened(seconds))
    socket.setdefaulttimeout = lambda seconds: set_default(shortened(seconds))
    time.sleep = lambda seconds: sleep(min(seconds, 0.1) if driver.hurried else seconds)


def _on_controller(driver, target, arguments, check_mode, kill_at):
    if not target.job:
        _provider(target)  # imported once, not in each child
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            gc.disable()  # a collection would copy all of the parent's pages
            _instrument(driver, wire := tripwire.Tripwire(kill_at, writer))
            wire.finish(controller.call(target.module, arguments, check_mode, lambda message: None))
        except BaseException:
            os.write(writer, json.dumps({"crash": traceback.format_exc()}).encode())
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader) as pipe:
        answer = json.load(pipe)
    os.waitpid(child, 0)
    assert "crash" not in answer, answer["crash"]
    return answer


def _on_host(target, arguments, check_mode, kill_at):
    """Nodes that the test did not boot count as already done."""
    if target.host not in hosts.NUMBERS or not (host := hosts.Host(target.host)).root.exists():
        return {"result": dict(UNCHANGED), "writes": 0}
    if not (code := host.root / "opt/driver").exists():
        shutil.copytree(CHECKOUT / "plugins/module_utils", code / "module_utils")
        shutil.copy(tripwire.__file__, code)
    if target.job:
        return json.loads(
            host.run("python3", "-c", ON_HOST, input=json.dumps({"module": "probe", "params": arguments})).stdout
        )
    provider = _provider(target)
    checked = ArgumentSpecValidator(provider.arguments).validate({k: v for k, v in arguments.items() if v is not None})
    assert not checked.error_messages
    job = {
        "module": provider.__module__.partition(".plugins.")[2],
        "class": provider.__name__,
        "params": checked.validated_parameters,
        "check_mode": check_mode,
        "kill_at": kill_at,
    }
    return json.loads(host.run("python3", "-c", ON_HOST, input=json.dumps(job)).stdout)
