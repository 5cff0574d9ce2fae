"""Judges how Ansible reaches a host, and why it did not."""

from __future__ import annotations

import re
from collections.abc import Mapping
from ipaddress import ip_address

from ...module_utils._core import sockets
from ...module_utils._core.findings import fault
from ...module_utils._core.results import Result, unchanged
from .._jobs.job import Contact, Job

Variables = Mapping[str, object]
# SSH has one exit status for every failure, so only its words tell a machine that is off from a refused login.
NO_SSH_SERVER = re.compile(
    "timed out|no route to host|network is unreachable|host is down|connection refused|unable to connect to port"
    "|could not resolve hostname|name or service not known|connect failed|closed by UNKNOWN port 65535",
    re.IGNORECASE,
)
LOGIN_REFUSED = re.compile("permission denied|authentication fail|host key", re.IGNORECASE)  # perhaps at a jump host


class NotReached(Exception):
    def __init__(self, contact: Contact, message: str, fix: str, *, may_have_run: bool = False) -> None:
        super().__init__(message)
        self.contact, self.fix, self.may_have_run = contact, fix, may_have_run

    def result_for(self, job: Job) -> Result:
        result = unchanged(fault(f"{job.section}.host", job.host, str(self), self.fix))
        if job.step == "apply" and self.may_have_run:
            result["changed"], result["confirmed"] = True, False
        return result


def did_not_run(error: str, *, is_unreachable: bool) -> NotReached:
    is_silent = is_unreachable and NO_SSH_SERVER.search(error) and not LOGIN_REFUSED.search(error)
    message = f"the module did not run: {' '.join(error.split())[-400:]}"
    fix = "check that Ansible can log in there, become root and run Python 3.9 or later"
    return NotReached("silent" if is_silent else "refused", message, fix, may_have_run=True)


def require_right_machine(host: str, transport: str, of_the_play: Variables, own: Variables, forced: Variables) -> None:
    """A play's variables, and those forced with -e, outrank a host's own. They must not send its work elsewhere."""
    for name in ("ansible_host", "ansible_ssh_host"):
        is_the_same_for_all = name in of_the_play and "{{" not in str(of_the_play[name])
        if is_the_same_for_all and of_the_play[name] != own.get(name, host):
            message = f"the play's `{name}` would do this host's work on another machine"
            raise NotReached("refused", message, f"move `{name}` from the play's variables to the inventory")
    if transport != "local":
        return
    is_stated = "ansible_connection" in own and "ansible_connection" not in forced
    if is_stated and str(own["ansible_connection"]).rpartition(".")[2] == "local":
        return
    if _is_the_controller(str(own.get("ansible_host", host))):
        return
    fix = "give the host `ansible_connection` in the inventory: `ssh`, or `local` if it is the controller"
    if "ansible_connection" in of_the_play:
        fix = f"take `ansible_connection` out of the play's variables and -e; with the keyword `connection`, {fix}"
    raise NotReached("refused", "the play's local connection would do this host's work on the controller", fix)


def _is_the_controller(name: str) -> bool:
    return any(ip_address(ip).is_loopback or sockets.source_address(ip) == ip for ip in sockets.addresses_of(name))
