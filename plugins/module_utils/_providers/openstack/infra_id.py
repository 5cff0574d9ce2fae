"""The OpenShift installer's tag, by which MachineSets, the cloud provider and `destroy cluster` find our objects.

The tag holds the cluster's infrastructure id. It goes only on what we made, since `destroy cluster` deletes whatever
has it. A tag of our own beside it says that we set it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import ClassVar

from ..._core.changes import AnyItem, Changes, Item, ValueT_co
from ..._core.concurrency import concurrently
from .neutron import NeutronProvider
from .options import InfraIdArguments
from .resources import Resource
from .tags import MarkerTags

TAG_PREFIX = "infra="
WRITES_AT_ONCE = 8


class TaggedItem(Item[ValueT_co, Resource]):
    """A Neutron object that gets the installer's tag. The handle of an existing one is the object itself."""

    collection: ClassVar[str]  # its path in the API


class InstallerTag(Item[str, None]):
    """The installer's tag on one object. The value is the infrastructure id."""

    kind = "installer's tag on"


def active_infra_id(tags: MarkerTags, params: InfraIdArguments, ours: Iterable[Resource]) -> str | None:
    """Return the id that was given or, with `keep_infra_id`, the one that our objects already have."""
    if params["infra_id"]:
        return params["infra_id"]
    if params["keep_infra_id"]:
        for resource in ours:
            stored = stored_infra_id(tags, resource)
            if stored:
                return stored
    return None


def stored_infra_id(tags: MarkerTags, resource: Resource) -> str | None:
    return next(iter(tags.values_on(resource, TAG_PREFIX)), None)


def tags_with_infra_id(tags: MarkerTags, resource: Resource, collection: str, infra_id: str | None) -> list[str]:
    """Return an object's tags, with those of this id in place of any earlier id's."""
    result = set(resource.get("tags", ()))
    for earlier in tags.values_on(resource, TAG_PREFIX):
        result -= {*_installer_tags(earlier, collection), *tags.spellings_of(TAG_PREFIX + earlier)}
    if infra_id:
        result |= {*_installer_tags(infra_id, collection), tags.spellings_of(TAG_PREFIX + infra_id)[0]}
    return sorted(result)


class InstallerTagger:
    """Keeps the installer's tag on each `TaggedItem` of one provider."""

    def __init__(self, provider: NeutronProvider, infra_id: str | None) -> None:
        self._provider = provider
        self._infra_id = infra_id

    def current_items(self, items: Iterable[AnyItem]) -> Iterator[InstallerTag]:
        if not self._provider.present:
            return
        for item in owned_tagged_items(items):
            resource = item.require_handle()
            stored = stored_infra_id(self._provider.tags, resource)
            if stored:
                is_complete = set(_installer_tags(stored, item.collection)) <= set(resource["tags"])
                yield InstallerTag(f"{item.kind} {item.name}", stored if is_complete else "removed by someone")

    def desired_items(self, items: Iterable[AnyItem]) -> Iterator[InstallerTag]:
        if self._infra_id:
            for item in owned_tagged_items(items):
                yield InstallerTag(f"{item.kind} {item.name}", self._infra_id)

    def apply(self, changes: Changes) -> None:
        """Read the objects again and tag them. Call this last, since Neutron takes no tags with a new object."""
        provider = self._provider
        if not provider.present or not (self._infra_id or changes.of(InstallerTag)):
            return
        bodies = {}
        for item in owned_tagged_items(provider.signed_in_copy().current_items()):
            resource = item.require_handle()
            tags = tags_with_infra_id(provider.tags, resource, item.collection, self._infra_id)
            if tags != sorted(resource["tags"]):
                bodies[f"{item.collection}/{resource['id']}/tags"] = {"tags": tags}
        concurrently(lambda path: provider.send("PUT", path, bodies[path]), bodies, WRITES_AT_ONCE)


def owned_tagged_items(items: Iterable[AnyItem]) -> list[TaggedItem[object]]:
    return [item for item in items if isinstance(item, TaggedItem) and item.owned]


def _installer_tags(infra_id: str, collection: str) -> list[str]:
    tags = [f"openshiftClusterID={infra_id}"]
    if collection == "networks":
        tags.append(f"{infra_id}-primaryClusterNetwork")
    return tags
