"""Runs a provider as an Ansible module."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from .argument_spec import argument_spec
from .provider import Provider
from .reconcile import reconcile


def run_module(provider_class: type[Provider]) -> None:
    """Reconcile with the options that Ansible has passed, and exit with the result."""
    module = AnsibleModule(argument_spec=argument_spec(provider_class.options_class), supports_check_mode=True)
    provider = provider_class(module.params)
    provider.is_preview = module.check_mode
    result = reconcile(provider, module.check_mode)
    errors = [finding for finding in result["findings"] if finding["status"] == "fail"]
    if errors:
        module.fail_json(msg="\n".join(f"{error['message']} Fix: {error['fix']}" for error in errors), **result)
    module.exit_json(**result)
