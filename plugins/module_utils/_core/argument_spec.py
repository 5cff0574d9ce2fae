"""Defines a module's options once, and derives Ansible's argument spec from that definition.

An option is a field of a TypedDict, annotated with an `Option`:

    class ExampleOptions(CommonOptions):
        ttl: Annotated[int, Option("How many seconds a resolver may cache the records.", default=300)]

mypy reads the type, `argument_spec` turns the class into what AnsibleModule takes, and `make docs` writes the module's
documentation. The type decides most of the spec:

- an option is required, unless it has a default or its type is `Optional`;
- a `Literal` gives the choices;
- a TypedDict, or a list of them, gives the suboptions.

A field without an `Option` is not an option of the module. Python 3.9 evaluates these annotations, so a file that
defines options writes `Optional[X]` for `X | None`, and does not use `from __future__ import annotations`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from ansible.module_utils.common.parameters import env_fallback

ArgumentSpec = dict[str, dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Option:
    """What the type of an option does not say."""

    description: str | Sequence[str]  # one paragraph or several, in Ansible's markup
    default: object = None
    no_log: bool | None = None  # False tells Ansible that an option with a name like `token_id` is not a secret
    is_path: bool = False  # Ansible expands `~` and variables in it
    environment_variable: str | None = None  # gives the value when the option is left out
    version_added: str | None = None


class OptionField(NamedTuple):
    """One option of a TypedDict, with its annotation taken apart."""

    name: str
    option: Option
    value_type: Any  # without `Optional`
    is_required: bool

    @property
    def element_type(self) -> Any:
        """Return the type of a list's elements, or None if the option is not a list."""
        return get_args(self.value_type)[0] if get_origin(self.value_type) is list else None

    @property
    def suboptions_class(self) -> type | None:
        """Return the TypedDict that defines the suboptions, if there are any."""
        inner: type = self.element_type or self.value_type
        return inner if hasattr(inner, "__required_keys__") else None


def option_fields(options_class: type) -> list[OptionField]:
    """Return the options that a TypedDict defines or inherits."""
    fields = []
    for name, annotation in options_class.__annotations__.items():
        if not hasattr(annotation, "__metadata__"):
            continue
        value_type, option = get_args(annotation)
        is_optional = get_origin(value_type) is Union
        if is_optional:
            value_type = get_args(value_type)[0]
        fields.append(OptionField(name, option, value_type, is_required=not is_optional and option.default is None))
    return fields


def argument_spec(options_class: type) -> ArgumentSpec:
    """Return the argument spec, as AnsibleModule takes it, of the options that a TypedDict defines."""
    return {field.name: field_spec(field) for field in option_fields(options_class)}


def field_spec(field: OptionField) -> dict[str, Any]:
    """Return one option's entry in the argument spec."""
    option = field.option
    spec: dict[str, Any] = {"type": "path" if option.is_path else _ansible_type(field.value_type)}
    if field.element_type:
        spec["elements"] = _ansible_type(field.element_type)
    if get_origin(field.value_type) is Literal:
        spec["choices"] = list(get_args(field.value_type))
    if field.is_required:
        spec["required"] = True
    if option.default is not None:
        spec["default"] = option.default
    if option.no_log is not None:
        spec["no_log"] = option.no_log
    if option.environment_variable:
        spec["fallback"] = (env_fallback, [option.environment_variable])
    if field.suboptions_class:
        spec["options"] = argument_spec(field.suboptions_class)
    return spec


def _ansible_type(python_type: Any) -> str:
    """Return Ansible's name for a type, which is Python's name for `str`, `int`, `bool`, `list` and `dict`."""
    base_type = get_origin(python_type) or python_type
    if base_type is Literal:
        return "str"
    return "dict" if issubclass(base_type, dict) else str(base_type.__name__)
