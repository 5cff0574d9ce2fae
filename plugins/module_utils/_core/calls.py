"""Makes a provider from options that no AnsibleModule has validated."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .argument_spec import argument_spec
from .checks import credentials
from .findings import FindingError
from .provider import Provider

OPTION_NAME = re.compile("[a-z_]{1,24}")  # any other key may be a secret that was typed in the wrong place


def make_provider(
    module: str, provider_class: type[Provider], arguments: Mapping[str, object], **extra_params: object
) -> Provider:
    """Validate the arguments, fill in their defaults, and return a provider that has them and `extra_params`.

    The values that come from the plan are valid, so an error can only be in the credentials. Ansible's own messages
    would quote those, so they are not used.
    """
    spec = argument_spec(provider_class.options_class)
    given = {key: value for key, value in arguments.items() if value is not None}
    validation = ArgumentSpecValidator(spec).validate(given)
    if not validation.error_messages:
        return provider_class({**validation.validated_parameters, **extra_params})

    unknown = [name for name in given if name not in spec and OPTION_NAME.fullmatch(name)]
    if unknown:
        raise FindingError(credentials.UNKNOWN_KEYS.about(module, keys=unknown))
    missing = [name for name, option in spec.items() if option.get("required") and name not in given]
    if missing:
        raise FindingError(credentials.MISSING_KEYS.about(module, keys=missing))
    raise FindingError(credentials.INVALID.about(module))
