"""The OpenShift installer's tag, by which MachineSets, the cloud provider and `destroy cluster` find our objects.

It goes only on what we made, since `destroy cluster` deletes whatever has it. A tag of our own beside it says that
we set it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TypedDict

from ..._core.arguments import flag, text
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.concurrency import concurrently
from .neutron import NeutronProvider, Resource

TAG, NOTE = "installer's tag on", "infra="
WRITES_AT_ONCE = 8
INFRA_ID = {"infra_id": text(), "keep_infra_id": flag()}


class InfraIdArguments(TypedDict):
    infra_id: str | None
    keep_infra_id: bool


def id_in_force(provider: NeutronProvider, params: InfraIdArguments, ours: Iterable[Resource]) -> str | None:
    stored = (found for resource in ours for found in provider.tags_on(resource, NOTE))
    return params["infra_id"] or (next(stored, None) if params["keep_infra_id"] else None)


def installers_tags(infra_id: str, collection: str) -> list[str]:
    primary = [f"{infra_id}-primaryClusterNetwork"] if collection == "networks" else []
    return [f"openshiftClusterID={infra_id}", *primary]


def retagged(provider: NeutronProvider, resource: Resource, collection: str, infra_id: str | None) -> list[str]:
    """Its tags, with those of this id in place of any earlier one's."""
    stale = [
        tag
        for earlier in provider.tags_on(resource, NOTE)
        for tag in (*installers_tags(earlier, collection), *provider.spellings_of(NOTE + earlier))
    ]
    new = [*installers_tags(infra_id, collection), provider.spellings_of(NOTE + infra_id)[0]] if infra_id else []
    return sorted({*resource.get("tags", ())} - {*stale} | {*new})


class InstallersTags:
    """Follows a provider's items. `collections` has the API's path for each kind that gets the tag."""

    def __init__(self, provider: NeutronProvider, infra_id: str | None, collections: Mapping[str, str]) -> None:
        self.provider, self.infra_id, self.collections = provider, infra_id, collections

    def _ours_among(self, items: Iterable[AnyItem]) -> list[AnyItem]:
        return [item for item in items if item.owned and item.kind in self.collections]

    def current_items(self, items: Iterable[AnyItem]) -> Iterator[AnyItem]:
        for item in self._ours_among(items) if self.provider.present else ():
            for found in self.provider.tags_on(item.handle, NOTE)[:1]:
                is_whole = set(installers_tags(found, self.collections[item.kind])) <= set(item.handle["tags"])
                yield UntypedItem(TAG, f"{item.kind} {item.name}", found if is_whole else "removed by someone")

    def desired_items(self, items: Iterable[AnyItem]) -> Iterator[AnyItem]:
        for item in self._ours_among(items) if self.infra_id else ():
            yield UntypedItem(TAG, f"{item.kind} {item.name}", self.infra_id)

    def apply(self, changes: Changes) -> None:
        """Last, and on a new reading, since Neutron takes no tags with a new object."""
        if not self.provider.present or not (self.infra_id or changes.of(TAG)):
            return
        wanted = {}
        for item in self._ours_among(self.provider.read_again().current_items()):
            collection = self.collections[item.kind]
            tags = retagged(self.provider, item.handle, collection, self.infra_id)
            if tags != sorted(item.handle["tags"]):
                wanted[f"{collection}/{item.handle['id']}/tags"] = {"tags": tags}
        concurrently(lambda path: self.provider.send("PUT", path, wanted[path]), wanted, WRITES_AT_ONCE)
