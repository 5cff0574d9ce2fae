"""Reads and writes the record that runs keep of a cluster in the output folder, as `state/<cluster>.json`.

It says where earlier runs made objects, and which nodes and addresses the cluster had then. It never holds credentials.
This is a stored format: every later release must read it.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import TypedDict

from ...module_utils._core.checks import engine
from ...module_utils._core.findings import FindingError
from ...module_utils._core.ownership import FORMAT, newer_format
from ...module_utils._core.placements import Placement
from .._model.cluster import Cluster
from .._report import output


class RecordedNode(TypedDict):
    name: str
    host: str
    role: str  # as `stored_roles` has it, or `worker`
    addresses: list[str]


class ClusterRecord(TypedDict):
    placements: list[Placement]
    removed: list[Placement]  # a host that has had no job since may still list these
    nodes: list[RecordedNode]
    api_addresses: list[str]
    api_ports: list[int]
    load_balancer_sources: list[str]  # the ranges from which the load balancer connects to the masters
    manifests: dict[str, str]  # the checksums of those that were delivered, or that a run said to apply
    requested_records: list[list[str]]  # the name, type and value of each DNS record that the provider could not write


def empty_record() -> ClusterRecord:
    return ClusterRecord(
        placements=[],
        removed=[],
        nodes=[],
        api_addresses=[],
        api_ports=[],
        load_balancer_sources=[],
        manifests={},
        requested_records=[],
    )


def api_addresses_of(cluster: Cluster) -> list[str]:
    """Return the API's IP addresses: the public one, `api` and `api-int`. Leave out one that is not assigned yet."""
    endpoints = cluster.endpoints
    addresses = (endpoints.api_public, *endpoints.api, *endpoints.api_int)
    return list(dict.fromkeys(str(address) for address in addresses if address not in (None, "auto")))


def _path(folder: Path, cluster: Cluster) -> Path:
    return folder / "state" / f"{cluster.domain}.json"


def read_record(folder: Path, cluster: Cluster) -> ClusterRecord:
    """Return the stored record, or an empty one if there is none."""
    path = _path(folder, cluster)
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise newer_format(path)
        return ClusterRecord(
            placements=stored["placements"],
            removed=stored["removed"],
            nodes=stored["nodes"],
            api_addresses=stored["api_addresses"],
            api_ports=stored["api_ports"],
            load_balancer_sources=stored["load_balancer_sources"],
            manifests=stored["manifests"],
            requested_records=stored.get("requested_records", []),
        )
    except (FileNotFoundError, NotADirectoryError):
        return empty_record()
    except (OSError, ValueError, KeyError, TypeError):
        raise FindingError(engine.RECORD_DAMAGED.about(path)) from None


def write_record(folder: Path, cluster: Cluster, record: ClusterRecord | None) -> None:
    """Store the record. None removes it."""
    if record is None:
        _path(folder, cluster).unlink(missing_ok=True)
    else:
        output.write_json(_path(folder, cluster), {"format": FORMAT, **record})
