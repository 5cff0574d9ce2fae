"""Finds the file that a relative path in `day0_cluster` names."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ansible import context
from ansible.errors import AnsibleFileNotFound
from ansible.parsing.dataloader import DataLoader

OUR_PLAYBOOKS = Path(__file__).parents[3] / "playbooks"


def located(source: object, variables: Mapping[str, object]) -> object:
    """Return the full path of a description. Return `source` itself if it is no path, or the file is not found.

    Look where the command was typed, then beside the running playbook, then beside the playbooks on the command line,
    which may have imported one of this collection's.
    """
    if not isinstance(source, str) or not source:
        return source
    playbook_folders = [str(variables["playbook_dir"])] if variables.get("playbook_dir") else []
    for argument in context.CLIARGS.get("args", ()):
        if os.path.isfile(argument):
            playbook_folders.append(os.path.dirname(os.path.abspath(argument)))
    users_folders = [folder for folder in playbook_folders if Path(folder).resolve() != OUR_PLAYBOOKS.resolve()]
    try:
        return DataLoader().path_dwim_relative_stack([os.getcwd(), *users_folders], "", source)
    except AnsibleFileNotFound:
        return source
