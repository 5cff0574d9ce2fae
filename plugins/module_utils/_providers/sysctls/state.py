"""What a node stores about its kernel settings. Every later release must read each key."""

from __future__ import annotations

from ..._host.state import ClusterState


class _RequiredOfSysctls(ClusterState):
    sysctls: dict[str, str]
    modules: list[str]
    replaced: dict[str, str | None]  # the values that we found; None where the kernel lacked the setting


class SysctlsState(_RequiredOfSysctls, total=False):
    shown: dict[str, str]  # how the kernel spells our values, where that differs
    swept: dict[str, dict[str, str]]  # by a forwarding switch in `replaced`, the values that restoring it would reset
    offloads: dict[str, list[str]]  # by interface, the features that were on before we turned them off
