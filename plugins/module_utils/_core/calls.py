"""Calls a provider with options that no AnsibleModule has checked."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .findings import FindingError, format_list
from .provider import Provider


def make_provider(module: str, kind: type[Provider], arguments: Mapping[str, object], **more: object) -> Provider:
    """The plan's values are valid, so only credentials can be at fault. Those are never quoted."""
    given = {key: value for key, value in arguments.items() if value is not None}
    checked = ArgumentSpecValidator(kind.arguments).validate(given)
    if not checked.error_messages:
        return kind({**checked.validated_parameters, **more})
    missing = [name for name, spec in kind.arguments.items() if spec.get("required") and name not in given]
    strangers = [f"`{name}`" for name in given if name not in kind.arguments and re.fullmatch("[a-z_]{1,24}", name)]
    message = (
        f"it lacks {format_list(missing)}" if missing else "it has a key or a value that this provider does not take"
    )
    message = f"this provider takes no {format_list(strangers)}" if strangers else message
    fix = f"write it as under Credentials in docs/running.md, or in `ansible-doc day0.network.{module}`"
    raise FindingError("platform.credentials", f"day0_credentials for {module}", message, fix)
