"""The playbook `init`: from `day0_from` to a new file, and what to say of it."""

from __future__ import annotations

import importlib
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._core import tls
from ...module_utils._core.findings import Finding, FindingError, format_list
from ...module_utils._core.machines import Survey
from .._description.assembly import take_port_from_address
from .._description.files import Vault
from .._description.readers.inventory import Inventory
from .._description.schema import DESCRIPTION
from .._description.settings import Settings
from .._description.shapes import Fields
from .._description.tree import Place, from_python
from .._provider_specs.registry import PLATFORMS
from .._provider_specs.spec import Surveyor
from .._report.summary import counted
from .draft import Draft
from .from_files import from_file, from_inventory
from .from_machines import from_machines
from .questions import add_questions

SURVEYED = [name for name, platform in PLATFORMS.items() if platform.surveyor]


@dataclass(frozen=True)
class Surroundings:
    inventory: Inventory
    vault: Vault
    credentials: Mapping[str, Mapping[str, object]]
    options: Sequence[str]  # of this command, that the next one needs too


def initialise(source: object, target: object, around: Surroundings, *, check_mode: bool) -> str:
    """Returns the summary."""
    if not isinstance(target, str) or not target:
        message = "it must be the path of the file to write"
        raise FindingError("input.missing", "day0_cluster", message, "pass `-e day0_cluster=cluster.yml`")
    path = Path(target).expanduser().absolute()
    if os.path.lexists(path):
        raise _exists(path)
    draft = _draft(source, path.parent, around)
    must_answer = add_questions(draft, path.parent, around.inventory, around.vault)
    if check_mode:
        return f"PREVIEW. init would write {target}:\n\n{draft.as_text()}\nNext: run the same command without --check."
    _write(path, draft.as_text())
    guesses, questions = (sum(map(len, notes.values())) for notes in (draft.guesses, draft.questions))
    variable = f"day0_cluster={shlex.quote(target)}"
    command = shlex.join(["ansible-playbook", "day0.network.provision", "-e", variable, *around.options, "--check"])
    counts = f"{guesses} guess{'es' * (guesses != 1)}, {counted(questions, 'question')}"
    return (
        f"WRITTEN. init of {target}, from {draft.origin}: {counts}\n\n"
        f"Next: read the GUESS and QUESTION comments in it{', and answer the questions' if must_answer else ''}."
        f" Then preview what would change:\n  {command}"
    )


def _exists(path: Path) -> FindingError:
    return FindingError("input.file", path, "it exists, and `init` never overwrites", "give day0_cluster another path")


def _write(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise _exists(path) from None
    except OSError as error:
        fix = "give day0_cluster a path in a folder that exists, and that you may write to"
        raise FindingError("input.file", path, f"it cannot be written: {error.strerror}", fix) from None


def _draft(source: object, folder: Path, around: Surroundings) -> Draft:
    if isinstance(source, Mapping):
        return _from_platform(source, around)
    if source == "inventory":
        return from_inventory(around.inventory)
    if isinstance(source, str) and source.lstrip().startswith("{"):
        fix = "write it as YAML: -e '{day0_from: {type: ..., match: ...}}'"
        raise FindingError("input.value", "day0_from", "with `-e name=value`, Ansible takes a mapping for text", fix)
    if isinstance(source, str) and source:
        return from_file(Path(source).expanduser().absolute(), folder, around.vault)
    fix = "set it to the path of an install-config or helpernode file, to `inventory`, or to a platform with `match`"
    raise FindingError("input.missing", "day0_from", "it does not say what to start from", fix)


def _from_platform(source: Mapping[object, object], around: Surroundings) -> Draft:
    findings, place = list[Finding](), Place("day0_from")
    settings, given = (
        Settings(findings),
        from_python({"platform": {k: v for k, v in source.items() if k != "match"}}, place),
    )
    settings.state(DESCRIPTION.read(given, place, findings) or Fields(place))
    take_port_from_address(settings, findings)
    for finding in (finding for finding in findings if finding.status == "fail"):
        raise FindingError(finding.code, finding.subject.replace("platform.", ""), finding.message, finding.fix)
    stated = dict(sorted(settings.under("platform").items(), key=lambda entry: entry[0] != "type"))
    platform, glob = PLATFORMS[stated.get("type", "none")], source.get("match")
    if not platform.surveyor:
        raise FindingError(
            "input.missing", place, "it names no platform", f"set `type` to one of {format_list(SURVEYED)}"
        )
    if not isinstance(glob, str) or not glob:
        raise FindingError(
            "input.missing", place, "it has no `match`", 'add a glob for the names, such as `match: "k3s-*"`'
        )
    survey = _survey(platform.surveyor, stated, around.credentials.get(platform.name, {}), glob)
    if not survey.machines:
        message = (
            f"no machine's name matches it; these credentials see {format_list(sorted(survey.all_names), 12) or 'none'}"
        )
        raise FindingError(
            "platform.vm", "day0_from.match", message, "correct the glob, or grant the right to see them"
        )
    if "ca_path" in stated:  # which the description has relative to itself
        stated["ca_path"] = os.path.abspath(os.path.expanduser(stated["ca_path"]))
    return from_machines(survey, platform, stated, platform.surveyor.network_key)


def _survey(surveyor: Surveyor, stated: Mapping[str, object], secrets: Mapping[str, object], glob: str) -> Survey:
    module = importlib.import_module(f"...module_utils.{surveyor.module}", __package__)
    given = {key: value for key, value in stated.items() if key in module.OPTIONS}
    given |= {surveyor.credentials_option: secrets} if surveyor.credentials_option and secrets else secrets
    checked = ArgumentSpecValidator(module.OPTIONS).validate(given)
    if checked.error_messages:  # they would quote the values
        message = "it has a key or a value that this platform does not take"
        raise FindingError("platform.credentials", "day0_credentials", message, "see docs/running.md for its form")
    try:
        tls.require_readable(checked.validated_parameters)
        found: Survey = module.survey(checked.validated_parameters, glob)
    except FindingError as refusal:
        said = refusal.finding
        raise FindingError(
            said.check, said.subject, said.message, said.fix.replace("`platform.", "`day0_from.")
        ) from None
    return found
