"""A module's argument spec follows from the annotations of its options."""

from typing import Annotated, Literal, Optional, TypedDict

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.day0.network.plugins.module_utils._core.argument_spec import Option, argument_spec
from ansible_collections.day0.network.plugins.module_utils._dhcp.firmware import FIRMWARES
from ansible_collections.day0.network.plugins.module_utils._dhcp.options import BootFilesArgument

# ruff: noqa: UP045  # options are written as Python 3.9 needs them


class Member(TypedDict):
    name: Annotated[str, Option("Its name.")]


class BaseOptions(TypedDict):
    port: Annotated[int, Option("A port.", default=0)]
    not_an_option: str


class ExampleOptions(BaseOptions):
    mode: Annotated[Optional[Literal["a", "b"]], Option("A choice.")]
    members: Annotated[list[Member], Option("Suboptions in a list.", default=[])]
    leader: Annotated[Optional[Member], Option("Suboptions.")]
    labels: Annotated[dict[str, str], Option("A mapping.")]
    keytab: Annotated[Optional[str], Option("A file.", is_path=True, no_log=False)]
    secret: Annotated[Optional[str], Option("A secret.", no_log=True, environment_variable="DAY0_TEST_SECRET")]


SPEC = argument_spec(ExampleOptions)
MEMBER = {"name": {"type": "str", "required": True}}


def test_an_option_is_required_unless_it_is_optional_or_has_a_default():
    assert [name for name, option in SPEC.items() if option.get("required")] == ["labels"]
    assert SPEC["port"] == {"type": "int", "default": 0}


def test_the_type_gives_the_choices_and_the_suboptions():
    assert SPEC["mode"] == {"type": "str", "choices": ["a", "b"]}
    assert SPEC["members"] == {"type": "list", "elements": "dict", "default": [], "options": MEMBER}
    assert SPEC["leader"] == {"type": "dict", "options": MEMBER}
    assert SPEC["labels"] == {"type": "dict", "required": True}


def test_paths_and_secrets_are_marked():
    assert SPEC["keytab"] == {"type": "path", "no_log": False}
    assert SPEC["secret"]["no_log"] is True


def test_a_field_without_an_option_is_not_in_the_spec():
    assert "not_an_option" not in SPEC


def test_ansible_takes_a_missing_value_from_the_environment(monkeypatch):
    monkeypatch.setenv("DAY0_TEST_SECRET", "from-the-environment")
    validation = ArgumentSpecValidator(SPEC).validate({"labels": {}})
    assert (validation.error_messages, validation.validated_parameters["secret"]) == ([], "from-the-environment")


def test_boot_files_has_a_suboption_for_each_firmware():
    assert tuple(argument_spec(BootFilesArgument)) == FIRMWARES
