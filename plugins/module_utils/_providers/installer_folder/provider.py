"""Manifests in the installer's folder.

The installer deletes the manifests when it builds Ignition files or an image from them. So a hidden file in its folder
lists what we delivered, with one line `<checksum> <file name>` for each manifest. That is a stored format.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..._core.changes import AnyItem, Changes, Item
from ..._core.checks import installers
from ..._core.findings import FindingError
from ..._core.ownership import short_hash
from ..._core.provider import Provider
from ..._host import files
from .options import InstallerFolderOptions

BUILD_OUTPUTS = ("*.ign", "metadata.json", "agent.*.iso")


class ManifestFileItem(Item[str, None]):
    """A manifest, named by its path."""

    kind = "manifest"


class DeliveredListItem(Item[str, None]):
    """The hidden file with the checksums, named by its path."""

    kind = "list of delivered manifests"


class InstallerFolderProvider(Provider):
    params: InstallerFolderOptions
    options_class = InstallerFolderOptions
    section = "sysctls"

    def current_items(self) -> Iterator[AnyItem]:
        self.folder = Path(self.params["path"])
        self.list_path = self.folder / f".day0-{short_hash(self.cluster + ' ' + self.params['purpose'])}"
        self.existing: list[Item[str, None]] = []
        for path in sorted([*self.folder.glob("manifests/*.y*ml"), *self.folder.glob("openshift/*.y*ml")]):
            content = files.read(path) or ""
            marker = files.first_comment(content)
            owned = self.marker.note_in(marker) == self.params["purpose"]
            # With our marker added, an unmanaged manifest that says the same as ours is no conflict.
            value = content if owned else self._with_marker(content)
            self.existing.append(ManifestFileItem(str(path), value, owned=owned, marker=marker))
        self.stored_list = files.read(self.list_path)
        if self.stored_list is not None:
            self.existing.append(DeliveredListItem(str(self.list_path), self.stored_list, is_bookkeeping=True))
        yield from self.existing

    def _with_marker(self, content: str) -> str:
        return files.marked(self.marker.with_note(self.params["purpose"]), content.splitlines())

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        desired = {name: self._with_marker(content) for name, content in self.params["manifests"].items()}
        if desired and not os.access(self.folder, os.W_OK):
            raise FindingError(installers.FOLDER_NOT_WRITABLE.about(self.folder))
        if any(list(self.folder.glob(pattern)) for pattern in BUILD_OUTPUTS):
            yield from self._desired_after_build(_checksums(desired))
            return
        for name, content in desired.items():
            yield ManifestFileItem(str(self._path_for(name)), content)
        if desired:
            yield self._list_item(_checksums(desired))

    def _path_for(self, name: str) -> Path:
        if Path(name).name != name:
            raise FindingError(installers.MANIFEST_NAME_HAS_FOLDER.about(name))
        # The agent installer reads openshift/ alone. The others keep the network's manifests in manifests/.
        if name.startswith("cluster-network") and (self.folder / "manifests").is_dir():
            return self.folder / "manifests" / name
        return self.folder / "openshift" / name

    def _list_item(self, checksums: Mapping[str, str]) -> DeliveredListItem:
        lines = [f"{checksum} {name}" for name, checksum in sorted(checksums.items())]
        return DeliveredListItem(str(self.list_path), self._with_marker("\n".join(lines)), is_bookkeeping=True)

    def _delivered_checksums(self) -> dict[str, str]:
        """Return the checksum of each manifest that the installer got from us, by file name."""
        if self.stored_list is None:
            return _checksums({Path(item.name).name: item.value for item in self.existing if item.owned})
        checksums = {}
        for line in self.stored_list.splitlines():
            if not line.startswith("#"):
                checksum, __, name = line.partition(" ")
                checksums[name] = checksum
        return checksums

    def _desired_after_build(self, desired: Mapping[str, str]) -> Iterator[AnyItem]:
        """Leave the folder as it is, and report the manifests that differ from those that the installer took."""
        yield from (item for item in self.existing if item.owned)
        delivered = self._delivered_checksums()
        differing = sorted(name for name in {*desired, *delivered} if desired.get(name) != delivered.get(name))
        if self.params["installed"]:
            self.facts["undelivered_manifests"] = differing
        elif differing and delivered:
            self.report(installers.BUILT_WITH_OTHER_MANIFESTS.about(self.folder, manifests=differing))
        elif differing:
            self.report(installers.BUILT_WITHOUT_RECORD.about(self.folder, manifests=differing))
            if self.force:  # the user says that the installer got them
                yield self._list_item(desired)

    def review(self, changes: Changes) -> None:
        for change in changes:
            read_only, full = files.read_only_place(change.item.name), files.full_folder(change.item.name)
            if read_only:
                self.report(installers.PATH_READ_ONLY.about(read_only))
            elif full:
                self.report(installers.DISK_FULL.about(full))

    def apply(self, changes: Changes) -> None:
        # The list goes last, so that it never claims a manifest which was not written.
        for change in (*changes.of(ManifestFileItem), *changes.of(DeliveredListItem)):
            files.write(change.item.name, change.after.value if change.after else None, umask=files.current_umask())


def _checksums(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: short_hash(content, 16) for name, content in texts.items()}
