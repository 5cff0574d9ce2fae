"""Runs a provider as an Ansible module."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from .findings import Finding, error_text
from .provider import Provider
from .reconcile import reconcile


def run_module(provider: type[Provider]) -> None:
    module = AnsibleModule(argument_spec=dict(provider.arguments), supports_check_mode=True)
    result = reconcile(provider(module.params), module.check_mode)
    if faults := error_text(Finding(**finding) for finding in result["findings"]):
        module.fail_json(msg=faults, **result)
    module.exit_json(**result)
