"""The path of an install: which steps the nodes, the installer and the clients take, in order.

`when` is written as in flows.py. Beside the cluster's traits it may use `has-peers`, `node-settings`,
`nodes-call-platform` and `has-platform-api`. Rows with the same participant and step are alternatives.
"""

from __future__ import annotations

from dataclasses import dataclass

NODE, INSTALLER, CLIENTS = "node", "installer", "clients"
UPI = "OpenShift documentation, user-provisioned infrastructure"
ASSISTED = "openshift/assisted-service, host validations"


@dataclass(frozen=True)
class Stage:
    """One step of one participant, and what that step needs from the network."""

    participant: str  # NODE, INSTALLER or CLIENTS; report.json has it as `walker`
    step: str
    needs: str
    source: str
    when: str = ""
    port: int | None = None  # on which the installer connects to the nodes


STAGES = (
    Stage(NODE, "link", "A place on the machine network's segment", UPI),
    Stage(NODE, "address", "Its own address and no one else's, with all that the offer holds", UPI),
    Stage(NODE, "gateway", "A default route by the machine network, to a router that answers", ASSISTED),
    Stage(NODE, "resolvers", "An answer from each resolver, over UDP and TCP", UPI),
    Stage(NODE, "names", "Each name that it looks up, and none that must not resolve", f"{UPI}; {ASSISTED}"),
    Stage(NODE, "time", "A time server, or clocks that agree", f"{ASSISTED}; Talos waits for time before etcd"),
    Stage(
        NODE,
        "provisioning",
        "Ironic's way to its BMC, and the provisioning network",
        "OpenShift documentation, bare metal",
        "ironic install",
    ),
    Stage(NODE, "configuration", "Ignition, on tcp/22623", "openshift/installer, the pointer Ignition", "openshift"),
    Stage(NODE, "configuration", "The supervisor, on tcp/9345", "RKE2 documentation, High Availability", "rke2"),
    Stage(
        NODE,
        "images",
        "Each registry or mirror, by the proxy if there is one",
        "each distribution's image list",
        "!preloaded-images",
    ),
    Stage(NODE, "platform", "The platform's API", "OpenShift documentation, vSphere", "nodes-call-platform"),
    Stage(NODE, "api", "The API, through to a back end", "each distribution's documentation"),
    Stage(NODE, "ingress", "Ingress, which the console and OAuth operators connect to", UPI, "openshift"),
    Stage(
        NODE, "peers", "Each planned flow, at full packet size and from its own address", "docs/ports.md", "has-peers"
    ),
    Stage(NODE, "settings", "Its sysctls and its own firewall", "docs/ports.md", "node-settings"),
    Stage(INSTALLER, "names", "`api`, by its own resolver", "openshift/installer, `wait-for`", "openshift !assisted"),
    Stage(
        INSTALLER,
        "platform",
        "The platform's API, and with IPI each ESXi host",
        "OpenShift documentation, vSphere",
        "has-platform-api",
    ),
    Stage(
        INSTALLER,
        "nodes",
        "The rendezvous host, on tcp/8090",
        "openshift/installer, `agent wait-for`",
        "agent install",
        8090,
    ),
    Stage(INSTALLER, "nodes", "Each node's Talos API, on tcp/50000", "Talos documentation", "talos install", 50000),
    Stage(
        INSTALLER, "nodes", "Each node's SSH", "the distributions' Ansible installers", "!openshift !talos install", 22
    ),
    Stage(
        INSTALLER,
        "api",
        "The API, by the proxy in its environment",
        "openshift/installer, `wait-for`",
        "openshift !assisted",
    ),
    Stage(CLIENTS, "names", "`api` and `*.apps`", UPI, "openshift"),
    Stage(CLIENTS, "names", "`api` and `*.apps`", UPI, "openshift3"),
    Stage(CLIENTS, "api", "The API, through to a back end", UPI),
    Stage(CLIENTS, "ingress", "Ports 80 and 443, through to each node that may run a router", UPI, "ingress"),
)
