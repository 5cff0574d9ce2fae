"""Manifests in the installer's folder.

The installer deletes the manifests when it builds Ignition files or an image from them. So a hidden file in its folder
lists what we delivered, with one line `<checksum> <file name>` for each manifest. That is a stored format.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypedDict

from ..._core.arguments import COMMON, CommonArguments, flag, text
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.findings import format_list
from ..._core.ownership import short_hash
from ..._core.provider import Provider
from ..._host import files

MANIFEST, DELIVERED = "manifest", "list of delivered manifests"
BUILT = ("*.ign", "metadata.json", "agent.*.iso")


class InstallerFolderArguments(TypedDict):
    manifests: dict[str, str]  # the text, by file name
    installed: bool


class InstallerFolderOptions(CommonArguments, InstallerFolderArguments):
    path: str
    purpose: str


class InstallerFolder(Provider):
    params: InstallerFolderOptions
    section = "sysctls"
    arguments = {
        **COMMON,
        "path": {"type": "path", "required": True},
        "manifests": {"type": "dict", "default": {}},
        "purpose": text(default="sysctls"),
        "installed": flag(),
    }

    def current_items(self) -> Iterator[AnyItem]:
        self.folder = Path(self.params["path"])
        self.list_path = self.folder / f".day0-{short_hash(self.cluster + ' ' + self.params['purpose'])}"
        self.existing: list[AnyItem] = []
        for path in sorted([*self.folder.glob("manifests/*.y*ml"), *self.folder.glob("openshift/*.y*ml")]):
            content = files.read(path) or ""
            marker = files.first_comment(content)
            ours = self.marker.note_in(marker) == self.params["purpose"]
            value = content if ours else self._as_ours(content)
            self.existing.append(UntypedItem(MANIFEST, str(path), value, owned=ours, marker=marker))
        self.stored_list = files.read(self.list_path)
        if self.stored_list is not None:
            self.existing.append(UntypedItem(DELIVERED, str(self.list_path), self.stored_list, is_bookkeeping=True))
        yield from self.existing

    def _as_ours(self, content: str) -> str:
        return files.marked(self.marker.with_note(self.params["purpose"]), content.splitlines())

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        wanted = {name: self._as_ours(content) for name, content in self.params["manifests"].items()}
        if wanted and not os.access(self.folder, os.W_OK):
            raise self.refusal(
                "manifests", self.folder, "this folder is missing or not writable", "correct `manifests`"
            )
        if any(any(self.folder.glob(pattern)) for pattern in BUILT):
            yield from self._after_the_build(_checksums(wanted))
            return
        for name, content in wanted.items():
            if Path(name).name != name:
                raise self.refusal("manifests", name, "a manifest's name cannot hold a folder", "correct it")
            # The agent installer reads openshift/ alone. The others keep the network's manifests in manifests/.
            inner = "openshift"
            if name.startswith("cluster-network") and (self.folder / "manifests").is_dir():
                inner = "manifests"
            yield UntypedItem(MANIFEST, str(self.folder / inner / name), content)
        if wanted:
            yield self._list_item(_checksums(wanted))

    def _list_item(self, checksums: Mapping[str, str]) -> AnyItem:
        lines = [f"{checksum} {name}" for name, checksum in sorted(checksums.items())]
        return UntypedItem(DELIVERED, str(self.list_path), self._as_ours("\n".join(lines)), is_bookkeeping=True)

    def _delivered(self) -> dict[str, str]:
        """Return the checksum of each manifest that the installer got from us, by file name."""
        if self.stored_list is None:
            return _checksums({Path(item.name).name: item.value for item in self.existing if item.owned})
        lines = (line.partition(" ") for line in self.stored_list.splitlines() if not line.startswith("#"))
        return {name: checksum for checksum, __, name in lines}

    def _after_the_build(self, wanted: Mapping[str, str]) -> Iterator[AnyItem]:
        """Leave the folder as it is, and report the manifests that differ from those that the installer took."""
        yield from (item for item in self.existing if item.owned)
        delivered = self._delivered()
        differing = sorted(name for name in {*wanted, *delivered} if wanted.get(name) != delivered.get(name))
        if self.params["installed"]:
            self.facts["undelivered_manifests"] = differing
        elif differing and not delivered and self.force:
            yield self._list_item(wanted)
        elif differing:
            built = "the installer has already built from this folder"
            message = f"{built}, and it did not get the wanted {format_list(differing)}"
            fix = (
                "start again in a new folder, and run provision after `create manifests`; "
                "if the cluster is installed already, set `phase: running`"
            )
            if not delivered:
                message = f"{built}, and nothing shows that it got {format_list(differing)}"
                fix += "; if you know that it got them, set day0_force=true once"
            self.fault("manifests", self.folder, message, fix)

    def review(self, changes: Changes) -> None:
        for obstacle in {files.obstacle_to_writing(change.item.name) for change in changes} - {None}:
            self.fault("manifests", self.folder, str(obstacle), "make it writable")

    def apply(self, changes: Changes) -> None:
        # The list goes last, so that it never claims a manifest which was not written.
        for change in changes.of(MANIFEST) + changes.of(DELIVERED):
            files.write(change.item.name, change.after.value if change.after else None, umask=files.current_umask())


def _checksums(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: short_hash(content, 16) for name, content in texts.items()}
