"""Checks that Ansible's connection leads to the right host, and explains why a host was not reached."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Mapping
from ipaddress import ip_address

from ...module_utils._core import sockets
from ...module_utils._core.checks import engine
from ...module_utils._core.findings import Finding
from ...module_utils._core.results import unchanged
from .._jobs.job import Contact, Job, JobResult, job_result

Variables = Mapping[str, object]
LONGEST_ERROR = 400  # characters, from the end of Ansible's text
# SSH has one exit status for every failure, so only its words tell a machine that is off from a refused login.
NO_SSH_SERVER = re.compile(
    "timed out|no route to host|network is unreachable|host is down|connection refused|unable to connect to port"
    "|could not resolve hostname|name or service not known|connect failed|closed by UNKNOWN port 65535",
    re.IGNORECASE,
)
LOGIN_REFUSED = re.compile("permission denied|authentication fail|host key", re.IGNORECASE)  # perhaps at a jump host


class HostNotReachedError(Exception):
    """Raised when a host's batch returns no results. Each of its jobs then gets an error under its own section."""

    def __init__(
        self, finding_for: Callable[[Job], Finding], contact: Contact = "refused", *, may_have_run: bool = False
    ) -> None:
        super().__init__(contact)
        self.finding_for = finding_for
        self.contact = contact
        self.may_have_run = may_have_run

    def result_for(self, job: Job, started: float) -> JobResult:
        """Return the failed result of one job. A write that may have run counts as an unconfirmed change."""
        result = unchanged(self.finding_for(job))
        if job.step == "apply" and self.may_have_run:
            result["changed"], result["confirmed"] = True, False
        return job_result(result, self.contact, started, time.time())


def module_did_not_run(text: str, *, is_unreachable: bool) -> HostNotReachedError:
    """Return the exception for an error text from Ansible."""
    is_silent = is_unreachable and NO_SSH_SERVER.search(text) and not LOGIN_REFUSED.search(text)
    error = " ".join(text.split())[-LONGEST_ERROR:].rstrip(".")
    return HostNotReachedError(
        lambda job: engine.MODULE_DID_NOT_RUN.about(job.host, section=job.section, error=error),
        "silent" if is_silent else "refused",
        may_have_run=True,
    )


def require_right_machine(
    host: str, transport: str, play_variables: Variables, host_variables: Variables, extra_variables: Variables
) -> None:
    """Raise an error if a host's work would go to another machine. A play's variables and -e outrank a host's own."""
    variable = _variable_that_redirects(host, play_variables, host_variables)
    if variable:
        raise HostNotReachedError(
            lambda job: engine.PLAY_REDIRECTS_HOST.about(host, section=job.section, variable=variable)
        )
    if transport != "local" or _is_meant_to_be_local(host, host_variables, extra_variables):
        return
    check = engine.PLAY_IS_LOCAL_BY_VARIABLE if "ansible_connection" in play_variables else engine.PLAY_IS_LOCAL
    raise HostNotReachedError(lambda job: check.about(host, section=job.section))


def _variable_that_redirects(host: str, play_variables: Variables, host_variables: Variables) -> str | None:
    for name in ("ansible_host", "ansible_ssh_host"):
        is_the_same_for_all = name in play_variables and "{{" not in str(play_variables[name])
        if is_the_same_for_all and play_variables[name] != host_variables.get(name, host):
            return name
    return None


def _is_meant_to_be_local(host: str, host_variables: Variables, extra_variables: Variables) -> bool:
    """Return True if the inventory gives the host a local connection, or an IP address of the controller."""
    is_in_inventory = "ansible_connection" in host_variables and "ansible_connection" not in extra_variables
    if is_in_inventory and str(host_variables["ansible_connection"]).rpartition(".")[2] == "local":
        return True
    addresses = sockets.addresses_of(str(host_variables.get("ansible_host", host)))
    return any(ip_address(address).is_loopback or sockets.source_address(address) == address for address in addresses)
