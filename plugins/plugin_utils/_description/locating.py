"""Where a relative path in `day0_cluster` leads."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ansible import context

OUR_PLAYBOOKS = Path(__file__).parents[3] / "playbooks"


def located(source: object, variables: Mapping[str, object]) -> object:
    """Where the command was typed; else beside the user's playbook, or the one that imports ours."""
    if not isinstance(source, str) or not source or os.path.exists(os.path.expanduser(source)):
        return source
    typed = [os.path.dirname(os.path.abspath(name)) for name in context.CLIARGS.get("args", ()) if os.path.isfile(name)]
    folders = [Path(str(folder)) for folder in (variables.get("playbook_dir"), *typed) if folder]
    beside = (folder / source for folder in folders if folder.resolve() != OUR_PLAYBOOKS.resolve())
    return next((str(path) for path in beside if os.path.isfile(path)), source)
