"""Verification's checks of the API, Ignition and ingress, and of the load balancer in front of them.

A check without a `step` decides the step of the endpoint that it is about.
"""

from __future__ import annotations

from ..findings import Check, CheckClass
from .variants import MOVE_PROBE_HOST, as_advice, needs_rehearsal, no_answer

# The frontend.
FRONTEND_ACCEPTS = Check(
    "load_balancer.frontend", CheckClass.PASSED, "The load balancer at {subjects} accepts connections on tcp/{ports}."
)
FRONTEND_NO_ANSWER = no_answer(
    "load_balancer.frontend",
    "The load balancer at {subjects} does not accept on tcp/{ports}",
    "Add those listeners, and check the load balancer's firewall and SELinux.",
)
FRONTEND_UNTRIED = Check(
    "load_balancer.frontend",
    CheckClass.UNPROVEN,
    "The load balancer at {subjects} was not tested, because the node has neither Python nor curl.",
    "Install Python or curl on the node.",
)
ADDRESS_UNKNOWN = Check(
    "load_balancer.frontend",
    CheckClass.UNPROVEN,
    "The IP address of {subjects} is neither described nor in DNS.",
    "Set `endpoints`, or publish the name.",
)
INSIDE_ONLY = Check(
    "load_balancer.frontend",
    CheckClass.UNPROVEN,
    "The listener on {subjects} is for the machine network only, and the probe ran outside it.",
    MOVE_PROBE_HOST,
)

# Through to a backend.
REACHES_BACKEND = Check(
    "load_balancer.backend", CheckClass.PASSED, "A request to {subjects} on tcp/{port} reaches a backend."
)
BACKEND_NOT_REACHED = Check(
    "load_balancer.backend",
    CheckClass.NOT_READY,
    "A node answers on tcp/{port}, and a request through {subjects} does not get to it.",
    "Check the pool's backends, their port and the health check.",
)
NO_BACKEND_YET = needs_rehearsal(
    "load_balancer.backend", "The endpoint {subjects} accepts connections, and nothing is behind it yet."
)
NO_BACKEND_IN_RUNNING_CLUSTER = Check(
    "load_balancer.backend",
    CheckClass.UNPROVEN,
    "No node was found to serve tcp/{port} behind {subjects}.",
    "Verify again once a node serves that port.",
)
NOT_SERVED_YET = needs_rehearsal("load_balancer.backend", "No node serves {subjects} yet.")
VIP_NOT_ANNOUNCED_YET = Check(
    "load_balancer.backend",
    CheckClass.UNPROVEN,
    "No node serves {subjects} yet.",
    "Verify again once the cluster runs, and serves that address.",
)
NODE_ENDPOINT_NO_ANSWER = no_answer(
    "load_balancer.backend",
    "The endpoint {subjects} does not accept on tcp/{ports}",
    "Check the firewalls on the way, and that the node may use this address.",
)
NODE_ENDPOINT_UNTRIED = Check(
    "load_balancer.backend",
    CheckClass.UNPROVEN,
    "The endpoint {subjects} was not tested, because the node has neither Python nor curl.",
    "Install Python or curl on the node.",
)
ENDS_TLS = Check(
    "load_balancer.backend",
    CheckClass.NOT_READY,
    "The load balancer at {subjects} shows its own certificate on tcp/{port}, so it ends TLS and the clients'"
    " certificates are lost.",
    "Pass TCP through unchanged.",
)
PROBE_HOST_NOT_ALLOWED = needs_rehearsal(
    "load_balancer.backend",
    "The plan does not allow the probe host ({source}) on tcp/{port} of {subjects},"
    " so getting no answer there says nothing about the nodes.",
    "set `probe.host` to the load balancer's host",
)
CLIENT_NOT_ALLOWED = Check(
    "load_balancer.backend",
    CheckClass.NOT_READY,
    "The load balancer at {subjects} does not answer {source} on tcp/{port}, and the plan does not allow it.",
    "Add that address to `networks.admin` or `networks.clients`, and run provision.",
)
OTHER_API_SERVER = Check(
    "load_balancer.backend",
    CheckClass.NOT_READY,
    "A server answers on the API's port at {subjects} while none of the nodes is up, so it belongs to someone else.",
    "Correct the pool, or the address.",
    step="api",
)
API_READY = Check(
    "load_balancer.readyz", CheckClass.PASSED, "The API at {subjects} answers /readyz with {status}.", step="api"
)
_CHECK_API = "Check the API servers, and the load balancer's pool."
API_NOT_READY = Check(
    "load_balancer.readyz",
    CheckClass.NOT_READY,
    "The API at {subjects} answers /readyz with {status}.",
    _CHECK_API,
    step="api",
)
API_NO_ANSWER = Check(
    "load_balancer.readyz",
    CheckClass.NOT_READY,
    "The API does not answer at {subjects}, tcp/{port}.",
    _CHECK_API,
    step="api",
)

# The proxy in the environment of the installer's machine.
PROXY_UNREACHABLE = Check(
    "proxy.installer",
    CheckClass.NOT_READY,
    "The proxy in {subjects} on the installer's machine cannot be reached: {state}.",
    "Correct that variable, or add the cluster's domain to NO_PROXY.",
)
PROXY_REFUSES = Check(
    "proxy.installer",
    CheckClass.NOT_READY,
    "The proxy of the installer's machine does not pass a connection to {subjects} on tcp/{port} (status {status}).",
    "Add the cluster's domain to NO_PROXY.",
)

# The API's public address.
_FIX_PUBLIC = "Allow the router's own outside address on that port, or give the nodes the inside address in DNS."
PUBLIC_API_REACHED = Check(
    "vip.public", CheckClass.PASSED, "The API's public address {subjects} can be reached from inside.", step="api"
)
PUBLIC_API_UNREACHABLE = Check(
    "vip.public",
    CheckClass.NOT_READY,
    "From inside, tcp/{port} on the API's public address {subjects} is {state}.",
    _FIX_PUBLIC,
    step="api",
)
UNUSED_PUBLIC_API_UNREACHABLE = as_advice(PUBLIC_API_UNREACHABLE)
PUBLIC_API_IN_DNS_UNREACHABLE = Check(
    "vip.public",
    CheckClass.NOT_READY,
    "From inside, tcp/{port} on the API's public address {subjects} is {state}, and the nodes' resolver gives"
    " that address for `api`.",
    _FIX_PUBLIC,
    step="api",
)

# Ignition, from outside the machine network. The install does not depend on these.
_CLOSE_IGNITION = "Allow only the nodes on that port."
IGNITION_CLOSED = Check(
    "load_balancer.ignition",
    CheckClass.PASSED,
    "An outsider reaches the API's port at {subjects}, and gets no Ignition there.",
)
IGNITION_EXPOSED = Check(
    "load_balancer.ignition",
    CheckClass.NOT_READY,
    "The endpoint {subjects} serves Ignition, and the cluster's secrets, to an outsider on tcp/22623.",
    _CLOSE_IGNITION,
)
IGNITION_MAY_BE_EXPOSED = Check(
    "load_balancer.ignition",
    CheckClass.ADVICE,
    "The endpoint {subjects} accepts an outsider on tcp/22623, and may serve Ignition once a master is up.",
    _CLOSE_IGNITION,
)
IGNITION_NOT_TESTED = Check(
    "load_balancer.ignition",
    CheckClass.UNPROVEN,
    "The controller is not outside the machine network, so it cannot test whether {subjects} is closed to outsiders.",
    "Verify from outside the machine network too.",
)
IGNITION_OUT_OF_REACH = Check(
    "load_balancer.ignition",
    CheckClass.UNPROVEN,
    "The controller reaches nothing at {subjects}, so it cannot test whether Ignition is closed to outsiders.",
    "Verify from a client's network.",
)

# The backend pools. The subject is the listener, such as `tcp/6443`.
POOL_CONFIGURED = Check(
    "load_balancer.pool", CheckClass.PASSED, "HAProxy's files give the pool for {subjects} every node that it needs."
)
POOL_FILE_LACKS_NODES = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "The pool for {subjects} lacks {nodes} in HAProxy's files.",
    "Add {nodes} to the backend pool for {subjects}.",
)
POOL_FILE_WRONG_PORT = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "The pool for {subjects} leads to port {found} on {nodes}.",
    "Have the pool lead to port {port}.",
)
NO_HEALTH_CHECK = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "The pool for {subjects} has no health check for {nodes}, so it sends clients to a node that is down.",
    "Add a health check.",
)
NO_HEALTH_CHECK_WITH_RETRIES = Check(
    "load_balancer.pool",
    CheckClass.ADVICE,
    "The pool for {subjects} has no health check for {nodes}, so it sends clients to a node that is down, and"
    " only its retries save them.",
    "Add a health check.",
)
POOL_NOT_CHECKED = needs_rehearsal(
    "load_balancer.pool",
    "The pool for {subjects} was not checked for the nodes that it needs.",
    "name the host of an HAProxy in `load_balancer.host`",
)
POOL_WORKS = Check("load_balancer.pool", CheckClass.PASSED, "The pool for {subjects} uses or checks each of {nodes}.")
POOL_UNREACHABLE = Check(
    "load_balancer.pool",
    CheckClass.UNPROVEN,
    "The pool for {subjects} was not checked, because its listener cannot be reached.",
    "Fix the listener first.",
)
POOL_MAY_BE_FILTERED = Check(
    "load_balancer.pool",
    CheckClass.UNPROVEN,
    "Nothing reached any simulated node from the pool for {subjects}, and the platform may filter the probe"
    " host's port.",
    "{setting}",
)
_PASS_TCP = "Have the load balancer pass TCP through to port {port} of the right nodes, and to nothing else."
POOL_WRONG_BACKEND = Check(
    "load_balancer.pool", CheckClass.NOT_READY, "Requests to {address} on {subjects} lead to {backends}.", _PASS_TCP
)
POOL_ENDS_TLS = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "Requests to {address} on {subjects} end at the load balancer's own TLS.",
    _PASS_TCP,
)
POOL_UNKNOWN_BACKEND = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "Requests to {address} on {subjects} lead to a server that is none of the nodes.",
    _PASS_TCP,
)
POOL_SENDS_BAD_REQUESTS = {
    kind: Check(
        "load_balancer.pool",
        CheckClass.NOT_READY,
        "The pool for {subjects} sends what {nodes} would refuse: " + problem + ".",
        "Pass TCP unchanged, with no PROXY header, and use the health check in requests/load_balancer.md.",
    )
    for kind, problem in {
        "proxy_header": "a PROXY header",
        "unexpected_tls": "a request with TLS",
        "missing_tls": "a request without TLS",
        "unknown_path": "a request for {path}",
    }.items()
}
POOL_WRONG_PORT = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "The pool for {subjects} connects to {nodes} on port {found}, and never on {port}.",
    "Have the pool lead to port {port}.",
)
POOL_MAY_USE_NODE_PORT = Check(
    "load_balancer.pool",
    CheckClass.UNPROVEN,
    "The pool for {subjects} connects to {nodes} on port {found}, and never on {port}.",
    "Have the pool lead to port {port}, unless ingress listens on that NodePort.",
)
POOL_LACKS_NODES = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "The pool for {subjects} lacks {nodes}: the load balancer at {address} sends no request or health check there.",
    "Add {nodes} to the backend pool for {subjects}, with a health check every 10 s or more often, and let"
    " the load balancer reach that port.",
)
POOL_SKIPS_NODES = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "The pool for {subjects} checks {nodes}, and sends no request there even when no other backend is up.",
    "Look at that backend's weight, state and expected answer, and check it every 10 s or more often.",
)
_FIND_DROP = "Look for a pool that is not in TCP mode, a backend that is no node, a rule that rejects, or a small MTU."
POOL_NEVER_ANSWERS = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "Requests to {address} on {subjects} are accepted and never answered.",
    _FIND_DROP,
)
POOL_SOMETIMES_ANSWERS = Check(
    "load_balancer.pool",
    CheckClass.NOT_READY,
    "Some requests to {address} on {subjects} are accepted and never answered.",
    _FIND_DROP,
)
POOL_CHECKS_OTHER_PORT = Check(
    "load_balancer.pool",
    CheckClass.UNPROVEN,
    "The load balancer checks {nodes} on another port, which does not show that the pool for {subjects} has"
    " {nodes:this node|these nodes}.",
    "Name the load balancer's host in `load_balancer.host`.",
)
