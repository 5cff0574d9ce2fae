"""How a provider or a platform describes itself. Generic code knows them through these fields alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from ...module_utils._core.findings import Finding
from ...module_utils._core.results import Facts
from .._jobs.job import Arguments, Job
from .._model.capabilities import PlatformCapabilities, ProviderCapabilities

if TYPE_CHECKING:
    from .._description.model import Cluster, Networks
    from .._plan.model import Plan

TLS = ("validate_certs", "ca_path")
API = ("url", *TLS)
Snippet = Callable[["Plan"], Iterable[str]]  # its lines; none where it does not apply


def _nothing(*_: object) -> dict[str, str]:
    return {}


def _no_findings(*_: object) -> Iterable[Finding]:
    return ()


@dataclass(frozen=True)
class Module:
    """One of the collection's modules, and how a run calls it."""

    name: str
    arguments: Callable[[Plan, Job], Arguments]  # what should exist
    connection: Callable[[Cluster, Job], Arguments] = _nothing  # what it needs even to tear down
    runs_on: Literal["controller", "service hosts", "nodes"] = "controller"
    credentials: str | None = None  # its key in day0_credentials
    credentials_option: str | None = None  # the one option that takes them all; default: an option for each
    learns: bool = False  # addresses, MACs or ids that others need, so it goes first
    assigns_addresses: bool = False  # so a comparison that was made before it wrote may no longer hold
    feeds_installer: bool = False  # what it writes is an installer's input, so a running cluster does not use it
    makes_stale: tuple[str, ...] = ()  # modules whose comparison no longer holds once it has written


@dataclass(frozen=True)
class Files:
    """Settings for nodes that do not exist yet. They are always written to manifests/ in the output."""

    render: Callable[[Plan], dict[str, str]]  # by path below that folder
    undelivered: Callable[[Plan, str], Iterable[Finding]]  # what to say of a section when no module takes them on
    carrier: Callable[[Cluster], Module | None] = lambda cluster: None
    are_manifests: bool = True  # and not fixed addresses. Their marker names the section


@dataclass(frozen=True)
class ProviderSpec:
    """One provider of one section. With both a module and files, the key `delivery` chooses."""

    section: str
    name: str
    module: Module | None = None
    files: Files | None = None
    takes: tuple[str, ...] = ()  # the section's keys that it acts on
    needs: tuple[str, ...] = ()  # those that it cannot do without
    platform_takes: tuple[str, ...] = ()  # keys of `platform` that it acts on, whatever the platform
    node_takes: tuple[str, ...] = ()  # those of a node that only some providers do
    network_takes: tuple[str, ...] = ()  # the same, of a machine network
    platform: str | None = None  # the one that it is part of. An installer that makes the machines takes its place
    serves_any_machines: bool = False  # so not even that installer takes its place
    rules_reader: Module | None = None
    snippets: Mapping[str, Snippet] = field(default_factory=dict)  # by file name, for a team that runs such a server
    checks: Callable[[Cluster], Iterable[Finding]] = _no_findings
    needs_vms: bool = False  # their ids or MACs, from the platform
    filters_by_address: bool = False  # so a node whose address is not known would be cut off
    # For dhcp:
    gives_leases: bool = True
    hands_out_router: bool = False  # and resolvers, as the description has them
    filters_its_segment: bool = False  # so a probe's broadcasts may go nowhere
    # For load_balancer:
    makes_its_addresses: bool = False  # so they have defaults, and it calls from any in the machine network
    # For dns:
    usual_view: str = "internal"
    adds_pointers: str = ""  # why `reverse: false` cannot leave them out, where that is so
    hides_records: Callable[[Cluster], str] = lambda cluster: ""  # what else to check when ours are not answered

    @property
    def runs_on_nodes(self) -> bool:
        return self.module is not None and self.module.runs_on == "nodes"

    @property
    def assigns_addresses(self) -> bool:
        return self.module is not None and self.module.assigns_addresses

    @property
    def capabilities(self) -> ProviderCapabilities:
        return ProviderCapabilities(
            runs_on_nodes=self.runs_on_nodes,
            has_module_and_files=bool(self.module and self.files),
            gives_leases=self.gives_leases,
            needs_vms=self.needs_vms,
            usual_view=self.usual_view,
            platform_takes=self.platform_takes,
        )


@dataclass(frozen=True)
class Surveyor:
    """How `init` reads a platform's machines."""

    module: str  # in module_utils, with `survey(options, glob)` and the spec `OPTIONS`. It is imported only by `init`
    network_key: str  # of `platform`
    credentials_option: str | None = None  # as a Module's


@dataclass(frozen=True)
class PlatformSpec:
    """Where the machines run."""

    name: str
    takes: tuple[str, ...] = ()  # the keys of `platform` that it acts on
    node_takes: tuple[str, ...] = ()  # those of a node that only some platforms do
    network_takes: tuple[str, ...] = ("network",)  # the same, of a machine network
    checks: Callable[[Cluster], Iterable[Finding]] = _no_findings
    usual: Callable[[Cluster], Mapping[str, str]] = _nothing  # default providers, by section
    nics: Module | None = None  # reads and sets the NICs of VMs that the user makes
    tells_addresses: Callable[[Networks], bool] = lambda networks: False  # `nics` may find those that are not given
    rules_reader: Module | None = None
    surveyor: Surveyor | None = None
    api_port: int | None = None
    nodes_call_api: bool = False  # once the installer has integrated the cluster with it
    uses_infra_id: bool = False
    install_config: Callable[[Plan, Facts], Mapping[str, object] | None] = lambda plan, facts: None  # its own part
    always_filters: bool = False  # each port, whoever made the rules
    assigns_addresses: bool = False
    vip_hosts: Mapping[str, int] = field(default_factory=dict)  # default VIPs, as places in the machine network
    boots_fixed_addresses: bool = False  # its `nics` module hands a VM its kernel arguments
    admit_stand_ins: str = "let the probe host's switch port send from other MACs and addresses than its own"

    @property
    def filters_ports(self) -> bool:
        """Whether it can have a firewall of its own at a machine's port."""
        return self.name != "none"

    def capabilities(self, networks: Networks) -> PlatformCapabilities:
        """Return what a cluster with these networks records about this platform."""
        return PlatformCapabilities(
            api_port=self.api_port,
            has_failure_domains="failure_domains" in self.takes,
            reads_vms=self.nics is not None,
            tells_addresses=self.tells_addresses(networks),
            boots_fixed_addresses=self.boots_fixed_addresses,
        )


Platform = PlatformSpec  # TEMPORARY
