"""Runs the controller's jobs inside Ansible's own process.

That way their secrets reach no temporary file, the `become` and the interpreter of a user's play cannot disturb them,
and they can say what they are waiting for.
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
from ...module_utils._probes.table import run_probe
from .._jobs.job import Job, JobResult, Wave, job_result
from .._provider_specs.registry import MODULES
from .calls import arguments_for, provider_class
from .progress import showing_progress
from .state import RunState

Credentials = Mapping[str, Mapping[str, object]]


@dataclass(frozen=True)
class Controller:
    """Runs the providers that use an API, and the probes that measure from the controller."""

    credentials: Credentials
    show: Callable[[str], None]  # prints a line for the user

    def run_jobs(self, jobs: Wave, state: RunState) -> dict[Job, JobResult]:
        """Run the jobs side by side in threads. Those that use the same platform's library run in turn."""
        jobs_by_platform: dict[str, Wave] = {}
        for job in jobs:
            platform = MODULES[job.name].credentials if job.name in MODULES else None
            jobs_by_platform.setdefault(platform or job.name, []).append(job)

        def run_in_turn(platform: str) -> dict[Job, JobResult]:
            return {job: self._run_timed(job, state) for job in jobs_by_platform[platform]}

        results: dict[Job, JobResult] = {}
        for of_one_platform in concurrently(run_in_turn, jobs_by_platform).values():
            results.update(of_one_platform)
        return results

    def _run_timed(self, job: Job, state: RunState) -> JobResult:
        started = time.time()
        with showing_progress(str(job), self.show) as waiting_for:
            result = self.call(job, state, waiting_for)
        return job_result(result, "made", started, time.time())

    def call(self, job: Job, state: RunState, waiting_for: Callable[[str], None]) -> Result:
        """Call one job's provider or probe. Any exception becomes an error in the result."""
        try:
            arguments = arguments_for(job, state)
            if job.is_probe:
                return run_probe(job.name, arguments)
            provider = make_provider(job.name, provider_class(job.name), {**arguments, **self._secrets_for(job)})
            provider.waiting_for = waiting_for
            request = state.run.request
            provider.is_preview = request.check_mode or request.command != "provision"
            return reconcile(provider, check_mode=job.step != "apply")
        except FindingError as error:
            return unchanged(error.finding)
        except Exception as error:
            return unchanged(unexpected(job, error))

    def _secrets_for(self, job: Job) -> Mapping[str, object]:
        """Return the credentials of a job's platform, as options of its module."""
        module = MODULES[job.name]
        secrets = self.credentials.get(module.credentials, {}) if module.credentials else {}
        if module.credentials_option and secrets:
            return {module.credentials_option: secrets}
        return secrets
