"""Runs an API module inside Ansible's own process.

So its secrets reach no temporary file, a foreign play's `become` and interpreter cannot disturb it, and it can say
what it is waiting for.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils import sockets
from ...module_utils.findings import Finding, fault, listed
from ...module_utils.probes.survey import run_job
from ...module_utils.reconcile import reconcile
from .arguments import Arguments
from .wiring import PROBE


def failure(finding: Finding) -> dict[str, Any]:
    return {"changed": False, "changes": [], "diff": [], "facts": {}, "findings": [finding.as_json()]}


def has_address(name: str) -> bool:
    return any(ip_address(ip).is_loopback or sockets.source_address(ip) == ip for ip in sockets.addresses_of(name))


def call(module: str, arguments: Arguments, check_mode: bool, waiting_for: Callable[[str], None]) -> dict[str, Any]:
    if module == PROBE:
        return run_job(arguments["job"], arguments["given"])
    provider_class = importlib.import_module(f"...modules.{module}", __package__).PROVIDER
    given = {key: value for key, value in arguments.items() if value is not None}
    checked = ArgumentSpecValidator(provider_class.arguments).validate(given)
    if checked.error_messages:  # the plan's values are valid, so the credentials are at fault; never quote those
        missing = [
            name for name, spec in provider_class.arguments.items() if spec.get("required") and name not in given
        ]
        message = (
            f"it lacks {listed(missing)}" if missing else "it has a key or a value that this provider does not take"
        )
        fix = f"see `ansible-doc day0.network.{module}` for the keys"
        return failure(fault("platform.credentials", f"day0_credentials for {module}", message, fix))
    provider = provider_class(checked.validated_parameters)
    provider.waiting_for = waiting_for
    return reconcile(provider, check_mode)
