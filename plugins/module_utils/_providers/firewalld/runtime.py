"""Changes a running firewalld without a reload, during which it would drop the packets of every new flow.

Our files are always written. Where they differ only in their sets' entries and in our rich rules, the same difference
is then made with `firewall-cmd`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from ..._core.changes import Change
from ..._host import commands, files
from ..._host.items import FileItem
from . import xml_files
from .xml_files import FOLDER

OUR_RULE = re.compile(
    r'rule family="ipv[46]" source \w+="[^"]+"( port port=\S+ protocol=\S+| protocol value=\S+)? accept'
)
ZONE_SETTINGS = ("services:", "ports:", "protocols:", "sources:", "masquerade:")
OPTION_BY_FOLDER = {"ipsets": "--ipset", "zones": "--zone", "policies": "--policy"}


def can_change_live(change: Change[FileItem]) -> bool:
    """Return True if a running firewalld can take this change to one of its files."""
    path = Path(change.item.name)
    if path.parent.parent != Path(FOLDER) or not change.before or not change.after:
        return False
    if path.parent.name == "ipsets":
        return True
    differing = set(_as_rich_rules(change.before.value)) ^ set(_as_rich_rules(change.after.value))
    return all(OUR_RULE.fullmatch(line) for line in differing)


def change_live(changes: Iterable[Change[FileItem]]) -> None:
    """Make changes that pass `can_change_live`. Additions come first, so that no planned flow is ever closed."""
    additions, removals = [], []
    for change in changes:
        if not change.before or not change.after:
            continue
        path = Path(change.item.name)
        target = f"{OPTION_BY_FOLDER[path.parent.name]}={path.stem}"
        if path.parent.name == "ipsets":
            kind, before, after = "entry", _entries(change.before.value), _entries(change.after.value)
        else:
            kind, before, after = "rich-rule", _our_rules(change.before.value), _our_rules(change.after.value)
        if after - before:
            additions.append([target, *(f"--add-{kind}={value}" for value in sorted(after - before))])
        if before - after:
            removals.append([target, *(f"--remove-{kind}={value}" for value in sorted(before - after))])
    for options in (*additions, *removals):
        commands.run("firewall-cmd", *options)


def difference_from_files(zone: str) -> str | None:
    """Return a sentence that says which part of the running firewalld differs from our files, if one does."""
    for kind, folder, name in (("zone", "zones", zone), ("policy", "policies", xml_files.policy_name(zone))):
        # firewalld takes some seconds to notice a changed file, so our rules are read from the file itself.
        permanent = _listing("--permanent", f"--info-{kind}={name}")
        expected = {line for line in permanent if not OUR_RULE.fullmatch(line)}
        expected |= _our_rules(files.read(f"{FOLDER}/{folder}/{name}.xml") or "")
        live = _listing(f"--info-{kind}={name}")
        if not live or live != expected:
            return f"the live {kind} differs from its file"
    for path in sorted(Path(FOLDER, "ipsets").glob(f"{zone}-*.xml")):
        entries = commands.attempt("firewall-cmd", f"--ipset={path.stem}", "--get-entries").output.split()
        if set(entries) != _entries(path.read_text()):
            return f"the live set {path.stem} differs from its file"
    return None


def settings_that_are_not_permanent(our_zone: str) -> list[str]:
    """Return the settings of unmanaged zones that a reload would lose, each after the name of its zone."""
    permanent = _zone_settings("--permanent")
    zones = {zone for zone, __ in permanent}  # Docker and libvirt put their own zones back after a reload
    temporary = sorted(_zone_settings() - permanent)
    return [f"{zone} {setting}" for zone, setting in temporary if zone in zones and not zone.startswith(our_zone)]


def _zone_settings(*options: str) -> set[tuple[str, str]]:
    """Return each setting of each zone, as a pair of the zone and the setting."""
    found = set()
    zone = ""
    for line in commands.run("firewall-cmd", *options, "--list-all-zones").splitlines():
        setting = line.strip()
        if setting and not line[0].isspace():
            zone = setting.split()[0]
        elif setting.startswith("rule "):
            found.add((zone, setting))
        elif setting.startswith(ZONE_SETTINGS):
            label, *values = setting.split()
            found.update((zone, f"{label} {value}") for value in values)
    return found


def _listing(*options: str) -> set[str]:
    """Return the lines that describe a zone or a policy, without the heading, which says whether it is active."""
    lines = commands.attempt("firewall-cmd", *options).output.splitlines()
    return {line.strip() for line in lines[1:]}


def _as_rich_rules(text: str) -> list[str]:
    """Return the lines of one of our files without their XML punctuation, which turns a rule into a rich rule."""
    return [" ".join(re.sub(r"</rule>|<|/?>", " ", line).split()) for line in text.splitlines()]


def _our_rules(text: str) -> set[str]:
    return {line for line in _as_rich_rules(text) if OUR_RULE.fullmatch(line)}


def _entries(text: str) -> set[str]:
    return set(re.findall(r"<entry>(.*?)</entry>", text))
