"""Does the work of the playbook `init`: from `day0_from` to a new description file, and a summary.

This is the main file of the package. One of the files `from_*.py` turns the source into a `Draft`, with a GUESS comment
at each value that it is not sure of. `questions.py` then plans the draft, and adds a QUESTION comment for what is
missing. Nothing here writes to a platform, or puts a secret into the file.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...module_utils._core.checks import init
from ...module_utils._core.findings import FindingError
from .._description.files import Vault
from .._description.readers.inventory import Inventory
from .draft import Draft
from .from_file import from_file
from .from_inventory import from_inventory
from .from_platform import Credentials, from_platform
from .questions import add_questions


@dataclass(frozen=True)
class InitContext:
    """What `init` needs from the Ansible command that runs it."""

    inventory: Inventory
    vault: Vault
    credentials: Credentials
    options: Sequence[str]  # those of the command line that the next command needs too


def initialise(source: object, target: object, context: InitContext, *, check_mode: bool) -> str:
    """Write a description to the path `target`, and return the summary to print. In check mode, write nothing."""
    if not isinstance(target, str) or not target:
        raise FindingError(init.NO_TARGET.about("day0_cluster"))
    path = Path(target).expanduser().absolute()
    if os.path.lexists(path):
        raise FindingError(init.TARGET_EXISTS.about(path))
    draft = _draft(source, path.parent, context)
    needs_answers = add_questions(draft, path.parent, context.inventory, context.vault)
    if check_mode:
        return f"PREVIEW. init would write {target}:\n\n{draft.as_text()}\nNext: run the same command without --check."
    _write_new_file(path, draft.as_text())
    return _summary(draft, target, context.options, needs_answers)


def _draft(source: object, folder: Path, context: InitContext) -> Draft:
    if isinstance(source, Mapping):
        return from_platform(source, context.credentials)
    if not isinstance(source, str) or not source:
        raise FindingError(init.NO_SOURCE.about("day0_from"))
    if source == "inventory":
        return from_inventory(context.inventory)
    if source.lstrip().startswith("{"):
        raise FindingError(init.MAPPING_AS_TEXT.about("day0_from"))
    return from_file(Path(source).expanduser().absolute(), folder, context.vault)


def _write_new_file(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise FindingError(init.TARGET_EXISTS.about(path)) from None
    except OSError as error:
        raise FindingError(init.TARGET_NOT_WRITABLE.about(path, error=error.strerror)) from None


def _summary(draft: Draft, target: str, options: Sequence[str], needs_answers: bool) -> str:
    guesses = sum(map(len, draft.guesses.values()))
    questions = sum(map(len, draft.questions.values()))
    guess_count = "1 guess" if guesses == 1 else f"{guesses} guesses"
    question_count = "1 question" if questions == 1 else f"{questions} questions"
    next_step = "read the GUESS and QUESTION comments in it"
    if needs_answers:
        next_step += ", and answer the questions"
    variable = f"day0_cluster={shlex.quote(target)}"
    command = shlex.join(["ansible-playbook", "day0.network.provision", "-e", variable, *options, "--check"])
    return (
        f"WRITTEN. init of {target}, from {draft.origin}: {guess_count}, {question_count}\n\n"
        f"Next: {next_step}. Then preview what would change:\n  {command}"
    )
