"""Reads the unmanaged configuration of a BIND."""

from __future__ import annotations

import glob
import os
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property

from ..._dns.rrsets import Key, plain_name, plain_value
from ..._host import commands
from ..._host.includes import code_in

ACROSS_LINES = re.MULTILINE | re.DOTALL
DIRECTORY = re.compile(r'(?<![\w-])directory\s+"([^"]+)"')
INCLUDE = re.compile(r'\binclude\s+"([^"]+)"')
# Only the class IN holds addresses.
VIEW = re.compile(r'(?<![\w-])view\s+(?:"([^"]+)"|([^\s{;"]+))(?:\s+in)?\s*\{', re.IGNORECASE)


class BindConfiguration:
    """The packaged service's configuration.

    The files are read only to find where an include can go. All else comes from BIND's own listing of them.
    """

    def __init__(self, main_path: str) -> None:
        self.main_path = main_path

    @cached_property
    def files(self) -> dict[str, str]:
        """Return each unmanaged file that BIND reads, with its text without comments."""
        found = {}
        paths = [self.main_path]
        directory = "/"
        for path in paths:  # the list grows as files include others
            found[path] = code_in(path)
            stated_directory = DIRECTORY.search(found[path])
            if stated_directory:
                directory = stated_directory[1]
            for pattern in INCLUDE.findall(found[path]):
                paths += [other for other in sorted(glob.glob(os.path.join(directory, pattern))) if other not in paths]
        return found

    @cached_property
    def views(self) -> dict[str, tuple[str, int]]:
        """Return each view, with the file and the offset at which its body starts."""
        views = {}
        for path, code in self.files.items():
            for match in VIEW.finditer(code):
                views[match[1] or match[2]] = (path, match.end())
        return views

    def zones(self, view: str) -> dict[str, str | None]:
        """Return each zone of a view, with its file if this server is its primary."""
        directory = re.search(r'^directory "(.*)";', self._body("options"), re.MULTILINE)
        zones: dict[str, str | None] = {}
        for name, body in re.findall(r'^zone "(.*?)".*?\{(.*?)^\};', self._view_body(view), ACROSS_LINES):
            if name == ".":
                continue
            file = re.search(r'file "(.*)";', body)
            if file and re.search(r"type (master|primary);", body):
                zones[plain_name(name)] = os.path.join(directory[1] if directory else "", file[1])
            else:
                zones[plain_name(name)] = None
        return zones

    def forwarders(self, view: str) -> list[str]:
        """Return a view's forwarders, or else the server's."""
        match = re.search(r"^forwarders [^{]*\{(.*?)\}", self._view_body(view) + self._body("options"), ACROSS_LINES)
        return re.findall(r"^\s*([\da-f.:]+);", match[1] if match else "", re.MULTILINE)

    @cached_property
    def _listing(self) -> str:
        """Return the whole configuration in BIND's own layout, with its secrets hidden."""
        return commands.run("named-checkconf", "-px", self.main_path)

    def _body(self, head: str) -> str:
        """Return the content of the top-level block whose first line matches `head`, without its indentation."""
        match = re.search(rf"^{head}[^{{\n]*\{{\n(.*?)^\}};", self._listing, ACROSS_LINES)
        return textwrap.dedent(match[1]) if match else ""

    def _view_body(self, view: str) -> str:
        return self._body(f'view "{re.escape(view)}"') if view else self._listing


def records_in(zone: str, path: str) -> Iterator[tuple[Key, str]]:
    """Yield the key and the value of each record in a zone file and its journal, without NS and DNSSEC records."""
    for line in commands.attempt("named-checkzone", "-qjD", "-i", "none", zone, path).output.splitlines():
        fields = line.split(None, 4)
        if len(fields) < 5:
            continue
        name, __, record_class, record_type, value = fields
        if record_class == "IN" and record_type not in ("NS", "RRSIG", "NSEC"):
            yield Key(plain_name(name), record_type), plain_value(record_type, value)
