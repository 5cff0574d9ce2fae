"""Has dnsmasq check its configuration as it would be after a run.

dnsmasq's AppArmor profile lets it read no temporary copy of its folder. So it gets all lines on its standard input, in
the order in which it would read them.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._host import commands, files, packages
from ..._host.files import Edits
from .config import FOLDER, MAIN, option_in

DEBIAN_FILTERS = (".dpkg-dist", ".dpkg-old", ".dpkg-new")  # its service names the folder with these
PLACE_IN_INPUT = re.compile(r"line (\d+) of stdin")


class DnsmasqLine(NamedTuple):
    path: str
    number: int
    text: str


class DnsmasqInput:
    """Joins the main file, the files that it names and those in the folder. Any other folder is left to dnsmasq."""

    def __init__(self, edits: Edits) -> None:
        self.edits = edits
        self.already_read: set[str] = set()  # dnsmasq reads each file only once

    def lines(self) -> Iterator[DnsmasqLine]:
        yield from self._lines_of_file(MAIN)
        if packages.is_debian():
            yield from self._lines_of_folder(DEBIAN_FILTERS)

    def _text_of(self, path: str) -> str | None:
        return self.edits[path] if path in self.edits else files.read(path)

    def _lines_of_file(self, path: str) -> Iterator[DnsmasqLine]:
        if os.path.realpath(path) in self.already_read:
            return
        self.already_read.add(os.path.realpath(path))
        for number, text in enumerate((self._text_of(path) or "").split("\n"), start=1):
            option = option_in(text, path)
            if not option:
                continue
            target = os.path.normpath(option.fields[0].strip('"'))
            if option.name == "conf-dir" and target == FOLDER:
                yield from self._lines_of_folder(option.fields[1:])
            elif option.name == "conf-file" and self._text_of(target) is not None:
                yield from self._lines_of_file(target)
            else:
                yield DnsmasqLine(path, number, text)

    def _lines_of_folder(self, filters: Sequence[str]) -> Iterator[DnsmasqLine]:
        edited = [path for path in self.edits if os.path.dirname(path) == FOLDER]
        for path in sorted({*glob.glob(f"{FOLDER}/*"), *edited}):
            if _is_read(os.path.basename(path), filters):
                yield from self._lines_of_file(path)


def _is_read(name: str, filters: Sequence[str]) -> bool:
    """Return True if `conf-dir` reads this file. The filter `*.conf` requires that ending, and `.bak` excludes one."""
    if name.endswith("~") or (name.startswith("#") and name.endswith("#")):
        return False
    required = tuple(ending[1:] for ending in filters if ending.startswith("*"))
    excluded = tuple(ending for ending in filters if ending and not ending.startswith("*"))
    return name.endswith(required or "") and not name.endswith(excluded)


def check(edits: Edits) -> commands.CommandResult:
    """Run `dnsmasq --test`. Its error names the real file and line."""
    lines = list(DnsmasqInput(edits).lines())

    def real_place(match: re.Match[str]) -> str:
        line = lines[int(match[1]) - 1]
        return f"line {line.number} of {line.path}"

    result = commands.attempt("dnsmasq", "--test", "--conf-file=-", feed="".join(f"{line.text}\n" for line in lines))
    return result._replace(errors=PLACE_IN_INPUT.sub(real_place, result.errors).strip())
