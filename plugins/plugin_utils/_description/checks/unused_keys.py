"""Finds keys of the description that neither the chosen providers nor the platform act on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from ....module_utils._core.checks import input_keys
from ....module_utils._core.findings import Finding
from ..._model.cluster import Cluster
from ..._model.place import Place
from ..._provider_specs.registry import PLATFORMS, PROVIDERS, platform_spec, provider_spec, providers_of
from ..._provider_specs.spec import PlatformSpec, ProviderSpec
from ..shapes import Fields

KeysOfSpec = Callable[[PlatformSpec | ProviderSpec], tuple[str, ...]]


def unused_keys(cluster: Cluster, own_keys: Fields) -> Iterator[Finding]:
    """Report the unused keys of the description itself. An imported file has many that are meant for other tools."""
    yield from _in_sections(cluster, own_keys)
    if "platform" in own_keys:
        yield from _in_items(cluster, [own_keys["platform"]], _platform_keys)
    yield from _in_items(cluster, own_keys.get("nodes", ()), attrgetter("node_takes"))
    yield from _in_items(cluster, own_keys.get("networks", {}).get("machine", ()), attrgetter("network_takes"))
    if "infra_id" in own_keys and not platform_spec(cluster).uses_infra_id:
        users = [spec.name for spec in PLATFORMS.values() if spec.uses_infra_id]
        yield input_keys.UNUSED_BY_PLATFORM.about(
            own_keys.places["infra_id"], key="infra_id", platform=cluster.platform.provider, users=users
        )
    if "manifests" in own_keys and not cluster.is_openshift:
        yield input_keys.UNUSED_BY_DISTRIBUTION.about(
            own_keys.places["manifests"], key="manifests", distribution=cluster.distribution
        )


def _in_sections(cluster: Cluster, own_keys: Fields) -> Iterator[Finding]:
    for name, section in cluster.sections.items():
        fields = own_keys.get(name, {})
        check = input_keys.UNUSED_BY_PROVIDER if "provider" in fields else input_keys.UNUSED_BY_DEFAULT_PROVIDER
        for key in fields:
            if key != "provider" and key not in provider_spec(section).takes:
                users = [spec.name for spec in providers_of(name) if key in spec.takes]
                yield check.about(fields.places[key], key=key, section=name, provider=section.provider, users=users)


def _platform_keys(spec: PlatformSpec | ProviderSpec) -> tuple[str, ...]:
    """Return the keys of the section `platform` that a platform or a provider acts on."""
    return spec.takes if isinstance(spec, PlatformSpec) else spec.platform_takes


def _in_items(cluster: Cluster, items: Sequence[Fields], keys_of: KeysOfSpec) -> Iterator[Finding]:
    """Report each key that only other platforms or providers act on, once, at the first item that has it."""
    unused: set[str] = set()
    for platform in PLATFORMS.values():
        unused.update(keys_of(platform))
    for provider in PROVIDERS:
        unused.update(keys_of(provider))
    unused.difference_update(keys_of(platform_spec(cluster)))
    for section in cluster.sections.values():
        unused.difference_update(keys_of(provider_spec(section)))
    for key in sorted(unused):
        first = next((item for item in items if key in item), None)
        if first:
            yield _unused(cluster, key, first.places[key], keys_of)


def _unused(cluster: Cluster, key: str, place: Place, keys_of: KeysOfSpec) -> Finding:
    platforms = [spec.name for spec in PLATFORMS.values() if key in keys_of(spec)]
    if platforms:
        return input_keys.UNUSED_BY_PLATFORM.about(place, key=key, platform=cluster.platform.provider, users=platforms)
    providers = [spec for spec in PROVIDERS if key in keys_of(spec)]
    section = cluster.sections[providers[0].section]
    users = [spec.name for spec in providers]
    return input_keys.UNUSED_BY_PROVIDER.about(
        place, key=key, section=section.name, provider=section.provider, users=users
    )
