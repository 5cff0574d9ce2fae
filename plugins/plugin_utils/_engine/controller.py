"""Does the controller's jobs inside Ansible's own process.

So their secrets reach no temporary file, a foreign play's `become` and interpreter cannot disturb them, and they can
say what they are waiting for.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...module_utils._core.calls import make_provider
from ...module_utils._core.concurrency import concurrently
from ...module_utils._core.findings import FindingError
from ...module_utils._core.reconcile import reconcile
from ...module_utils._core.results import Result, unchanged
from ...module_utils._core.unexpected import unexpected
from ...module_utils._probes.by_name import run_probe
from .._jobs.job import Answer, Job, Wave, job_result
from .._provider_specs.registry import MODULES
from .calls import arguments_for, provider_class
from .progress import announced
from .state import State

Credentials = Mapping[str, Mapping[str, object]]


@dataclass(frozen=True)
class Controller:
    credentials: Credentials
    show: Callable[[str], None]

    def answer(self, wave: Wave, state: State) -> dict[Job, Answer]:
        """Side by side, except for jobs that use the same platform's library."""
        lanes: dict[str, Wave] = {}
        for job in wave:
            platform = MODULES[job.name].credentials if job.name in MODULES else None
            lanes.setdefault(platform or job.name, []).append(job)
        answered = concurrently(lambda lane: {job: self._timed(job, state) for job in lanes[lane]}, lanes)
        return {job: answer for lane in answered.values() for job, answer in lane.items()}

    def _timed(self, job: Job, state: State) -> Answer:
        started = time.time()
        with announced(str(job), self.show) as waiting_for:
            result = self.call(job, state, waiting_for)
        return job_result(result, "made", started, time.time())

    def call(self, job: Job, state: State, waiting_for: Callable[[str], None]) -> Result:
        try:
            arguments = arguments_for(job, state)
            if job.is_probe:
                return run_probe(job.name, arguments)
            provider = make_provider(job.name, provider_class(job.name), {**arguments, **self._secrets(job)})
            provider.waiting_for = waiting_for
            return reconcile(provider, check_mode=job.step != "apply")
        except FindingError as refusal:
            return unchanged(refusal.finding)
        except Exception as error:
            return unchanged(unexpected(job, error))

    def _secrets(self, job: Job) -> Mapping[str, object]:
        module = MODULES[job.name]
        secrets = self.credentials.get(module.credentials, {}) if module.credentials else {}
        return {module.credentials_option: secrets} if module.credentials_option and secrets else secrets
