"""Runs a provider as an Ansible module."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from .argument_spec import argument_spec
from .provider import Provider
from .reconcile import reconcile


def run_module(provider: type[Provider]) -> None:
    """Reconcile with the options that Ansible has passed, and exit with the result."""
    module = AnsibleModule(argument_spec=argument_spec(provider.options_class), supports_check_mode=True)
    result = reconcile(provider(module.params), module.check_mode)
    errors = [finding for finding in result["findings"] if finding["status"] == "fail"]
    if errors:
        module.fail_json(msg="\n".join(f"{error['message']} Fix: {error['fix']}" for error in errors), **result)
    module.exit_json(**result)
