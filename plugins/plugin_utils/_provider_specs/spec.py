"""The types in which a provider or a platform describes itself.

The controller's generic code names no provider. All that it knows about one is in its spec: which module does the
work and where, which keys of the description it takes, and how a `Plan` becomes the module's arguments. The specs are
in builtin/, one file for each provider or platform, and registry.py finds them there. A spec is made of functions of
the `Cluster` and the `Plan`, so this package lies above `_model`, and below the code that reads and plans.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ...module_utils._core.findings import Finding
from ...module_utils._core.results import ProviderFacts
from .._jobs.job import Arguments, Job
from .._model.capabilities import PlatformCapabilities, ProviderCapabilities
from .._model.cluster import Cluster
from .._model.networks import Networks
from .._model.plan import Plan

TLS_KEYS = ("validate_certs", "ca_path")
API_KEYS = ("url", *TLS_KEYS)
Snippet = Callable[[Plan], Iterable[str]]  # returns the lines of a file, or none where it does not apply
DescriptionChecks = Callable[[Cluster], Iterable[Finding]]


def _empty_mapping(*_: object) -> dict[str, str]:
    return {}


def _no_findings(*_: object) -> Iterable[Finding]:
    return ()


@dataclass(frozen=True)
class ModuleSpec:
    """One of the collection's modules, and how a run calls it."""

    name: str
    arguments: Callable[[Plan, Job], Arguments]  # returns the options that say what should exist
    connection: Callable[[Cluster, Job], Arguments] = _empty_mapping  # returns those that a teardown needs too
    runs_on: Literal["controller", "service hosts", "nodes"] = "controller"
    credentials: str | None = None  # its key in day0_credentials
    credentials_option: str | None = None  # the one option that takes all credentials; default: an option for each
    learns: bool = False  # it returns IP addresses, MACs or ids that other modules need, so it goes first
    assigns_addresses: bool = False  # so a comparison that was made before it wrote may no longer hold
    feeds_installer: bool = False  # what it writes is an installer's input, so a running cluster does not use it
    makes_stale: tuple[str, ...] = ()  # the modules whose comparison no longer holds once it has written


@dataclass(frozen=True)
class FilesSpec:
    """Settings for nodes that do not exist yet. They are always written to manifests/ in the output."""

    render: Callable[[Plan], dict[str, str]]  # returns each file's text, by its path below that folder
    undelivered: Callable[[Plan, str], Iterable[Finding]]  # returns a section's findings if there is no carrier
    carrier: Callable[[Cluster], ModuleSpec | None] = lambda cluster: None  # the module that takes them to an installer
    are_manifests: bool = True  # False for files that hold the nodes' fixed addresses, which no installer takes


@dataclass(frozen=True)
class ProviderSpec:
    """One provider of one section. If it has both a module and files, the key `delivery` chooses between them."""

    section: str
    name: str
    module: ModuleSpec | None = None
    files: FilesSpec | None = None
    summary: str = ""  # what it makes, in Markdown, for the table in its role's README
    takes: tuple[str, ...] = ()  # the keys of its section that it acts on
    needs: tuple[str, ...] = ()  # those of them that it cannot do without
    platform_takes: tuple[str, ...] = ()  # the keys of `platform` that it acts on, whatever the platform
    node_takes: tuple[str, ...] = ()  # the keys of a node that it acts on, and that other providers do not
    network_takes: tuple[str, ...] = ()  # the same, for a machine network
    # The platform that it is part of. It is then not used when the installer makes the machines itself (`ipi`).
    platform: str | None = None
    serves_any_machines: bool = False  # it is still used for machines that the installer makes
    rules_reader: ModuleSpec | None = None  # reads its active firewall rules back
    snippets: Mapping[str, Snippet] = field(default_factory=dict)  # by file name, for a team that runs such a server
    checks: DescriptionChecks = _no_findings
    needs_vms: bool = False  # it needs the VMs' ids or MACs from the platform
    filters_by_address: bool = False  # so it would cut off a node whose IP address is not known

    # For the section dhcp:
    gives_leases: bool = True
    hands_out_router: bool = False  # it gives the nodes the description's gateway and resolvers
    filters_its_segment: bool = False  # so a probe's broadcasts may go nowhere

    # For the section load_balancer:
    makes_its_addresses: bool = False  # so they have defaults, and it connects from anywhere in the machine network

    # For the section dns:
    usual_view: str = "internal"  # the records that it gets, where a name also has a public IP address
    adds_pointers: bool = False  # it serves a PTR for every name, so `reverse: false` cannot leave them out
    view_key: str | None = None  # the key that names a view of the server. A client in another view sees no records

    @property
    def runs_on_nodes(self) -> bool:
        return self.module is not None and self.module.runs_on == "nodes"

    @property
    def takes_host(self) -> bool:
        """Return True if the section's key `host` can say where this service runs."""
        return "host" in self.takes

    @property
    def assigns_addresses(self) -> bool:
        return self.module is not None and self.module.assigns_addresses

    @property
    def capabilities(self) -> ProviderCapabilities:
        """Return what a cluster records about this provider."""
        return ProviderCapabilities(
            runs_on_nodes=self.runs_on_nodes,
            has_module_and_files=bool(self.module and self.files),
            gives_leases=self.gives_leases,
            needs_vms=self.needs_vms,
            usual_view=self.usual_view,
            platform_takes=self.platform_takes,
        )


@dataclass(frozen=True)
class SurveySpec:
    """How the playbook `init` reads a platform's machines."""

    module: str  # a file in module_utils with `survey(options, glob)` and the spec `OPTIONS`. Only `init` imports it
    network_key: str  # the key of `platform` that names the machines' network
    credentials_option: str | None = None  # as in ModuleSpec


@dataclass(frozen=True)
class PlatformSpec:
    """One kind of place where the machines run."""

    name: str
    takes: tuple[str, ...] = ()  # the keys of `platform` that it acts on
    node_takes: tuple[str, ...] = ()  # the keys of a node that it acts on, and that other platforms do not
    network_takes: tuple[str, ...] = ("network",)  # the same, for a machine network
    checks: DescriptionChecks = _no_findings
    usual: Callable[[Cluster], Mapping[str, str]] = _empty_mapping  # returns its default providers, by section
    nics: ModuleSpec | None = None  # reads and sets the NICs of VMs that the user makes
    tells_addresses: Callable[[Networks], bool] = lambda networks: False  # `nics` may find those that are not given
    rules_reader: ModuleSpec | None = None  # reads its active firewall rules, whoever made them
    surveyor: SurveySpec | None = None
    api_port: int | None = None
    nodes_call_api: bool = False  # they connect to its API, once the installer has integrated the cluster with it
    uses_infra_id: bool = False
    # Returns this platform's part of install-config.yaml, from what its modules have read.
    install_config: Callable[[Plan, ProviderFacts], Mapping[str, object] | None] = lambda plan, facts: None
    always_filters: bool = False  # it filters each port, whoever made the rules
    assigns_addresses: bool = False
    vip_hosts: Mapping[str, int] = field(default_factory=dict)  # the default VIPs, as offsets in the machine network
    boots_fixed_addresses: bool = False  # its `nics` module hands a VM its kernel arguments
    # The fix to give when the platform drops the traffic of a rehearsal's simulated nodes.
    allow_simulated_nodes: str = "Let the probe host's switch port send from other MACs and addresses than its own."

    @property
    def filters_ports(self) -> bool:
        """Return True if the platform can have a firewall of its own at a machine's port."""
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
