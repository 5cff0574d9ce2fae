"""Manifests in the installer's folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from .. import files
from ..arguments import COMMON, CommonArguments, text
from ..changes import Changes, Item
from ..provider import Provider

MANIFEST = "manifest"
BUILT = ("*.ign", "metadata.json", "agent.*.iso")


class InstallerFolderArguments(TypedDict):
    manifests: dict[str, str]  # the text, by file name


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
    }

    def observe(self) -> Iterator[Item]:
        self.folder = Path(self.params["path"])
        for path in sorted([*self.folder.glob("manifests/*.y*ml"), *self.folder.glob("openshift/*.y*ml")]):
            content = files.read(path) or ""
            ours = self.mark.note_in(files.first_comment(content)) == self.params["purpose"]
            yield Item(MANIFEST, str(path), content if ours else self._as_ours(content), owned=ours)

    def _as_ours(self, content: str) -> str:
        return files.marked(self.mark.noting(self.params["purpose"]), content.splitlines())

    def want(self) -> Iterator[Item]:
        if not self.present or not self.params["manifests"]:
            return
        if not os.access(self.folder, os.W_OK):
            raise self.refusal(
                "manifests", self.folder, "this folder is missing or not writable", "correct `manifests`"
            )
        if any(any(self.folder.glob(pattern)) for pattern in BUILT):
            message = "the installer has already built from this folder, so manifests can no longer be added"
            self.warn(
                "manifests", self.folder, message, "if ours were not there then, start again from `create manifests`"
            )
            yield from (item for item in self.observe() if item.owned)
            return
        for name, content in self.params["manifests"].items():
            if Path(name).name != name:
                raise self.refusal("manifests", name, "a manifest's name cannot hold a folder", "correct it")
            # The agent installer reads openshift/ alone. The others keep the network's manifests in manifests/.
            inner = "openshift"
            if name.startswith("cluster-network") and (self.folder / "manifests").is_dir():
                inner = "manifests"
            yield Item(MANIFEST, str(self.folder / inner / name), self._as_ours(content))

    def review(self, changes: Changes) -> None:
        for obstacle in {files.obstacle_to_writing(change.item.name) for change in changes} - {None}:
            self.fault("manifests", self.folder, str(obstacle), "make it writable")

    def apply(self, changes: Changes) -> None:
        for change in changes:
            files.write(change.item.name, change.after.value if change.after else None)
