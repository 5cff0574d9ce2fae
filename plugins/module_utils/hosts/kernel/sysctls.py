"""Kernel settings on a running node: live, and in sysctl.d for the next boot."""

from __future__ import annotations

import fnmatch
import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ... import files, system
from ...arguments import COMMON, texts
from ...changes import Changes, Item
from ...files import Edits
from ...findings import listed
from ..ledger import Entry
from ..provider import HostProvider

SYSCTL = "sysctl"
FOLDERS = ("/usr/lib/sysctl.d", "/usr/local/lib/sysctl.d", "/run/sysctl.d", "/etc/sysctl.d")  # a later one masks
FORWARDING = {"net.ipv4.ip_forward": "ipv4", "net.ipv6.conf.all.forwarding": "ipv6"}
SAME_SWITCH = {"net.ipv4.ip_forward": "net.ipv4.conf.all.forwarding"}
SWAP_DOTS = str.maketrans("./", "/.")


def _path(name: str) -> Path:
    return Path("/proc/sys") / name.translate(SWAP_DOTS)


def _live(name: str) -> str | None:
    try:
        return " ".join(_path(name).read_text().split())
    except OSError:
        return None


def _boot_settings() -> Iterator[tuple[str, str, str]]:
    """Name, value and file, in the order that a boot applies them."""
    by_name = {os.path.basename(path): path for folder in FOLDERS for path in glob.glob(f"{folder}/*.conf")}
    for path in [*(by_name[name] for name in sorted(by_name)), "/etc/sysctl.conf"]:
        for name, value in re.findall(r"^\s*-?([^#;\s=]+)\s*=(.*)", files.read(path) or "", re.MULTILINE):
            dotted = name.translate(SWAP_DOTS) if re.match(r"\w+/", name) else name
            yield dotted, " ".join(value.split()), path


class Sysctls(HostProvider):
    section = tool = "sysctls"
    arguments = {
        **COMMON,
        "sysctls": {"type": "dict", "default": {}},
        "modules": texts(),
        "networks": texts(),
    }
    free_text = ("sysctls",)

    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        self.present = self.present and bool(params["sysctls"])
        self.settings_file = f"/etc/sysctl.d/90-day0-{self.mark.owner}.conf"
        self.modules_file = f"/etc/modules-load.d/day0-{self.mark.owner}.conf"

    def patterns(self) -> Sequence[str]:
        return (self.settings_file, self.modules_file)

    def request(self) -> Entry:
        wanted = {name: " ".join(str(value).split()) for name, value in self.params["sysctls"].items()}
        for name in wanted:
            if not re.fullmatch(r"[a-z]+(\.[\w-]+(/[\w-]+)*)+", name):
                raise self.refusal("name", name, "this is not the name of a sysctl", "write one such as vm.swappiness")
        self._find_what_undoes(wanted)
        # What another cluster replaced is ours to restore too, if we are the last to leave.
        earlier = [other["replaced"] for other in self.ledger.others.values()] + [self._replaced()]
        replaced = {name: value for values in earlier for name, value in values.items() if name in wanted}
        differing = {name: _live(name) for name in wanted if _live(name) != wanted[name]}
        return {"sysctls": wanted, "modules": self.params["modules"], "replaced": differing | replaced}

    def while_changing(self, entry: Entry) -> Entry:
        """Settings that left the plan stay on record until they are restored."""
        stored = self.ledger.entry or entry
        return entry | {key: stored[key] | entry[key] for key in ("sysctls", "replaced")}

    def _replaced(self) -> dict[str, str | None]:
        return dict((self.ledger.entry or {}).get("replaced", {}))

    def _find_what_undoes(self, wanted: Mapping[str, str]) -> None:
        boot = [setting for setting in _boot_settings() if setting[2] != self.settings_file]
        interfaces = set(system.addresses_on(self.params["networks"]).values())
        for name, value in wanted.items():
            later = [
                (other_value, path)
                for other, other_value, path in boot
                if other in (name, SAME_SWITCH.get(name))
                and (os.path.basename(path) > os.path.basename(self.settings_file) or "-day0-" in path)
            ]
            if later and later[-1][0] != value:
                message = f"{later[-1][1]} sets {name} to {later[-1][0]} at boot, and would undo ours"
                self.fault("overridden", self.host, message, "remove or correct that line")
            for interface in sorted(interfaces) if value == "1" and name in FORWARDING else ():
                own = f"net.{FORWARDING[name]}.conf.{interface.replace('.', '/')}"
                self._check_interface(
                    name,
                    own,
                    [path for other, v, path in boot if v == "0" and fnmatch.fnmatch(f"{own}.forwarding", other)],
                )

    def _check_interface(self, name: str, own: str, turned_off_by: list[str]) -> None:
        if turned_off_by or (_live(name) == "1" and _live(f"{own}.forwarding") == "0"):
            where = f"in {listed(dict.fromkeys(turned_off_by))}" if turned_off_by else "on the running host"
            message = f"{own}.forwarding is 0 {where}, which stops forwarding whatever {name} says"
            self.fault("overridden", self.host, message, "set it to 1, or remove that setting")
        accept_ra = str(self.params["sysctls"].get(f"{own}.accept_ra", _live(f"{own}.accept_ra")))
        if (
            accept_ra == "1"
            and _live(name) == "0"
            and system.attempt("ip", "-6", "route", "show", "default", "proto", "ra").output
        ):
            message = "its IPv6 default route comes from router advertisements, which forwarding makes it ignore"
            self.fault("accept_ra", self.host, message, f"add `{own}.accept_ra: 2` to `sysctls.extra`")

    def render(self) -> Mapping[str, str]:
        if not self.entry:
            return {}
        rendered = {self.settings_file: [f"{name} = {value}" for name, value in self.entry["sysctls"].items()]}
        if self.entry["modules"]:
            rendered[self.modules_file] = self.entry["modules"]
        return {path: files.marked(self.mark, lines) for path, lines in rendered.items()}

    def observe(self) -> Iterator[Item]:
        yield from super().observe()
        wanted, stored = (self.entry or {}).get("sysctls", {}), (self.ledger.entry or {}).get("sysctls", {})
        yield from (Item(SYSCTL, name, _live(name)) for name in wanted if _live(name) is not None)
        # A value that someone has changed since, or that another file now asks for, is no longer ours to restore.
        relied_on = {(name, value) for name, value, path in _boot_settings() if path != self.settings_file}
        for name, original in self._replaced().items():
            if (
                name not in wanted
                and original is not None
                and _live(name) == stored[name]
                and (name, stored[name]) not in relied_on
            ):
                yield Item(SYSCTL, name, stored[name], original)

    def want(self) -> Iterator[Item]:
        yield from super().want()
        yield from (Item(SYSCTL, name, value) for name, value in (self.entry or {}).get("sysctls", {}).items())

    def review(self, changes: Changes) -> None:
        loadable = all(system.attempt("modprobe", "--dry-run", name).ok for name in self.params["modules"])
        for change in changes.of(SYSCTL, "create"):
            if not self.params["modules"] or not loadable:
                self.fault(
                    "unknown", change.item.name, f"the kernel of {self.host} has no such setting", "correct the name"
                )
        for change in changes.of(SYSCTL, "update"):
            if not os.access(_path(change.item.name), os.W_OK):
                self.fault(
                    "read_only", change.item.name, f"it is read-only on {self.host}", "set it on the container's host"
                )

    def switch(self, edits: Edits, changes: Changes) -> None:
        super().switch(edits, changes)
        for module in self.params["modules"] if changes.of(SYSCTL, "create") else ():
            system.run("modprobe", module)
        for index, change in enumerate(changed := changes.of(SYSCTL)):
            try:
                _path(change.item.name).write_text(change.after.value if change.after else change.found)
            except OSError as error:
                for done in (done for done in changed[:index] if done.before):
                    _path(done.item.name).write_text(done.before.value if done.before else "")
                message = f"the kernel refused {change.item.name}={change.item.value} ({error.strerror})"
                raise self.refusal("value", self.host, message, "correct the value") from None
