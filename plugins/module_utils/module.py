"""Runs a provider as an Ansible module."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from .reconcile import Provider, reconcile


def run_module(provider: type[Provider]) -> None:
    module = AnsibleModule(argument_spec=dict(provider.arguments), supports_check_mode=True)
    result = reconcile(provider(module.params), module.check_mode)
    faults = ["{subject}: {message}. Fix: {fix}.".format(**f) for f in result["findings"] if f["status"] == "fail"]
    if faults:
        module.fail_json(msg="\n".join(faults), **result)
    module.exit_json(**result)
