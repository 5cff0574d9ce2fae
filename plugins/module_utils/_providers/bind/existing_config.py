"""Reads the configuration of a BIND that serves others."""

from __future__ import annotations

import glob
import os
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property

from ..._dns.rrsets import Key, plain_name, plain_value
from ..._host import system
from ..._host.includes import code_in

BLOCK = re.MULTILINE | re.DOTALL


class Site:
    def __init__(self, main: str) -> None:
        self.main = main

    @cached_property
    def files(self) -> dict[str, str]:
        """The code of each that it reads, but ours."""
        found, paths, directory = {}, [self.main], "/"
        for path in paths:  # it grows as files include others
            found[path] = code_in(path)
            directory = next(iter(re.findall(r'(?<![\w-])directory\s+"([^"]+)"', found[path])), directory)
            included = (os.path.join(directory, name) for name in re.findall(r'\binclude\s+"([^"]+)"', found[path]))
            paths += [other for pattern in included for other in sorted(glob.glob(pattern)) if other not in paths]
        return found

    @cached_property
    def views(self) -> dict[str, tuple[str, int]]:
        """Each with the file and the offset at which its body starts. Other classes than IN hold no addresses."""
        pattern = re.compile(r'(?<![\w-])view\s+(?:"([^"]+)"|([^\s{;"]+))(?:\s+in)?\s*\{', re.IGNORECASE)
        matches = ((path, match) for path, code in self.files.items() for match in pattern.finditer(code))
        return {match[1] or match[2]: (path, match.end()) for path, match in matches}

    @cached_property
    def _listing(self) -> str:
        """In BIND's own layout, with secrets hidden."""
        return system.run("named-checkconf", "-px", self.main)

    def _body(self, head: str) -> str:
        match = re.search(rf"^{head}[^{{\n]*\{{\n(.*?)^\}};", self._listing, BLOCK)
        return textwrap.dedent(match[1]) if match else ""

    def _view(self, view: str) -> str:
        return self._body(f'view "{re.escape(view)}"') if view else self._listing

    def zones(self, view: str) -> dict[str, str | None]:
        """Each with its file, if this server is its primary."""
        directory = next(iter(re.findall(r'^directory "(.*)";', self._body("options"), re.MULTILINE)), "")
        zones: dict[str, str | None] = {}
        for name, body in re.findall(r'^zone "(.*?)".*?\{(.*?)^\};', self._view(view), BLOCK):
            is_primary, file = re.search(r"type (master|primary);", body), re.search(r'file "(.*)";', body)
            if name != ".":
                zones[plain_name(name)] = os.path.join(directory, file[1]) if is_primary and file else None
        return zones

    def forwarders(self, view: str) -> list[str]:
        match = re.search(r"^forwarders [^{]*\{(.*?)\}", self._view(view) + self._body("options"), BLOCK)
        return re.findall(r"^\s*([\da-f.:]+);", match[1] if match else "", re.MULTILINE)


def records_in(zone: str, path: str) -> Iterator[tuple[Key, str]]:
    for line in system.attempt("named-checkzone", "-qjD", "-i", "none", zone, path).output.splitlines():
        fields = line.split(None, 4)
        if len(fields) < 5:
            continue
        name, __, record_class, kind, value = fields
        if record_class == "IN" and kind not in ("NS", "RRSIG", "NSEC"):
            yield Key(plain_name(name), kind), plain_value(kind, value)
