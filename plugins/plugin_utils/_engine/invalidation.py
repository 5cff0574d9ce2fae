"""Replaces the reports of the last run before a new run does anything else, so that nobody takes them for its own."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ...module_utils._core.checks import engine
from .._report import output
from .._report.report import RunInfo, make_report
from .run import RunRequest

DEFAULT_OUTPUT = "day0-out"


def invalidate(folder: Path, request: RunRequest, info: RunInfo) -> None:
    """Leave a failed report, which stands if the run is killed. The old one is deleted first, as a full disk allows."""
    output.remove_reports(folder, with_changes=request.is_provision_or_teardown)
    unfinished = engine.UNFINISHED.about(request.command)
    output.write_report_data(folder, make_report(request.command, info, [unfinished], check_mode=request.check_mode))


def copies_of_reports(folders: Iterable[Path]) -> dict[Path, str]:
    """Return the text of each report file in these folders, by its path."""
    copies = {}
    for folder in folders:
        for name in (*output.REPORTS, output.CHANGES):
            with suppress(OSError):
                copies[folder / name] = (folder / name).read_bytes().decode(errors="surrogateescape")
    return copies


def restore(copies: Mapping[Path, str], *, except_in: Path) -> None:
    """Put back the reports that turned out to be another cluster's, whose description once had the same path."""
    for path, text in copies.items():
        if path.parent != except_in:
            with suppress(OSError):
                output.write_text(path, text)


def folders_with_reports_of(description: str | None, working_folder: Path, *, or_unknown: bool) -> list[Path]:
    """Return the default output folders whose last run read this description file.

    With `or_unknown`, add those whose report names no file. They may belong to a description that cannot be read.
    """
    folders = []
    for path in sorted(working_folder.glob(f"{DEFAULT_OUTPUT}/*/report.json")):
        earlier = None
        with suppress(OSError, ValueError, KeyError, TypeError):
            earlier = json.loads(path.read_bytes())["run"]["description"]
        if (earlier and earlier == description) or (or_unknown and not earlier):
            folders.append(path.parent)
    return folders
