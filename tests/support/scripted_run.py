"""Goes through a run's waves with results that the test makes up, so that no job really runs."""

from ansible_collections.day0.network.plugins.module_utils._core.results import unchanged
from ansible_collections.day0.network.plugins.plugin_utils._description.files import NO_SECRETS
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory
from ansible_collections.day0.network.plugins.plugin_utils._engine.contact import module_did_not_run
from ansible_collections.day0.network.plugins.plugin_utils._engine.ending import finish
from ansible_collections.day0.network.plugins.plugin_utils._engine.run import RunRequest
from ansible_collections.day0.network.plugins.plugin_utils._engine.starting import RunStarter
from ansible_collections.day0.network.plugins.plugin_utils._engine.state import RunState
from ansible_collections.day0.network.plugins.plugin_utils._engine.waves import next_wave
from ansible_collections.day0.network.plugins.plugin_utils._jobs.job import job_result
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.registry import SECTIONS

from support.clusters import cluster
from support.findings import ReportedFindings

NODES = ["master0", "master1", "master2", "worker0", "worker1"]
EVERY_SECTION = {
    "security_groups": "nftables",
    "dhcp": {"provider": "kea", "host": "pair"},
    "dns": {"provider": "powerdns", "url": "https://dns.example.com"},
    "load_balancer": {"provider": "haproxy", "host": "pair"},
    "sysctls": "host",
}
ONE_CHANGE = unchanged() | {"changed": True, "changes": [{"action": "create", "kind": "file", "name": "/etc/x"}]}


def begin(folder, description, nodes=NODES, command="provision"):
    """Return a run whose inventory has the nodes, and the hosts `a` and `b` in the group `pair`."""
    inventory = Inventory({"all": ["a", "b", *nodes], "pair": ["a", "b"]})
    return RunStarter(RunRequest(command, SECTIONS, force=True), description, folder).begin(inventory, NO_SECRETS, ())


class ScriptedRun(ReportedFindings):
    """A finished run, in which every job found one difference, unless `script` returned another result for it."""

    def __init__(self, folder, command="provision", script=lambda job: None, workers=2):
        description = cluster(workers=workers, cni="antrea", **EVERY_SECTION)
        run = begin(folder, description, [node["name"] for node in description["nodes"]], command)
        results = {}
        self.waves = []  # each is its step and its hosts
        wave = next_wave(RunState(run, results))
        while wave:
            self.waves.append((wave[0].step, list(dict.fromkeys(job.host for job in wave))))
            for job in wave:
                results[job] = script(job) or job_result(ONE_CHANGE)
            wave = next_wave(RunState(run, results))
        self.report, _ = finish(RunState(run, results), lambda job: "")


def unreachable(host, step, error="No route to host"):
    """Return a script in which Ansible cannot reach one host at one step."""

    def script(job):
        if (job.host, job.step) == (host, step):
            return module_did_not_run(error, is_unreachable=True).result_for(job, 0)
        return None

    return script


def hosts_of(changes):
    return {change["host"] for change in changes}
