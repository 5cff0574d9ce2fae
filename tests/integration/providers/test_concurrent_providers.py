"""Several API providers run at once in one process, with their real thread pools, and share no state."""

import ssl
import threading
from contextlib import ExitStack, closing, suppress

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.concurrency import READS_AT_ONCE

from doubles import proxmox
from doubles.routers import OpnSense, PfSense
from support.clusters import cluster
from support.driver import Driver

pytestmark = [pytest.mark.usefixtures("lab"), pytest.mark.apis]

PATIENCE = 30  # in seconds; only a failing test waits this long


@pytest.fixture
def driver(tmp_path):
    credentials = {"proxmox": proxmox.TOKEN} | PfSense.credentials | OpnSense.credentials
    return Driver(tmp_path, credentials, most_threads=None)


@pytest.fixture
def start():
    """Yield a function that starts a test double for one test."""
    with ExitStack() as stack:
        yield lambda double: stack.enter_context(closing(double.start()))


def hold_until_all_arrive(double, barrier, is_held, count=1):
    """Make a double's first `count` requests that match wait at the barrier."""
    serve, places = double.serve, threading.Semaphore(count)

    def serve_after_the_barrier(request):
        if is_held(request) and places.acquire(blocking=False):
            with suppress(threading.BrokenBarrierError):
                barrier.wait()
        return serve(request)

    double.serve = serve_after_the_barrier


def test_three_providers_and_a_full_thread_pool_have_requests_open_at_once_and_converge(driver, start):
    pve, pfsense, opnsense = start(proxmox.Proxmox(9)), start(PfSense()), start(OpnSense())
    sections = {"security_groups": "proxmox", "dhcp": pfsense.section, "dns": opnsense.section}
    description = cluster(workers=READS_AT_ONCE, platform=pve.platform, **sections)
    for vmid, node in enumerate(description["nodes"], 100):
        pve.add_vm(vmid, node["name"], net0=f"virtio={node['mac']},bridge=vmbr0")
    arrived = []
    barrier = threading.Barrier(READS_AT_ONCE + 2, lambda: arrived.append(True), PATIENCE)
    hold_until_all_arrive(
        pve, barrier, lambda request: "/qemu/" in request.path and "/firewall/" in request.path, READS_AT_ONCE
    )
    for router in (pfsense, opnsense):
        hold_until_all_arrive(router, barrier, lambda request: True)

    assert {change["section"] for change in driver.provision(description).changes} == set(sections)
    assert arrived, "the requests did not all overlap"
    assert driver.provision(description).changes == []


@pytest.mark.parametrize("trusting", ["dhcp", "dns"])
@pytest.mark.parametrize("how", ["ca_path", "validate_certs"])
def test_provider_does_not_trust_a_server_because_another_provider_does(driver, start, monkeypatch, trusting, how):
    """Both servers have the same certificate. Neither provider shakes hands until both have set up their TLS."""
    routers = {"dhcp": start(PfSense()), "dns": start(OpnSense())}
    (strict,) = set(routers) - {trusting}
    sections = {name: router.section | {"ca_path": None} for name, router in routers.items()}
    sections[trusting] |= {"ca_path": routers[trusting].ca_path} if how == "ca_path" else {"validate_certs": False}
    barrier, ports, wrap_socket = threading.Barrier(2, timeout=PATIENCE), set(), ssl.SSLContext.wrap_socket

    def shake_hands_together(context, connection, **options):
        if not options.get("server_side") and connection.getpeername()[1] not in ports:
            ports.add(connection.getpeername()[1])
            barrier.wait()
        return wrap_socket(context, connection, **options)

    monkeypatch.setattr(ssl.SSLContext, "wrap_socket", shake_hands_together)
    for router in routers.values():
        router.requests = []
    run = driver.fails(cluster(**sections), check=True)
    assert run.find(status="fail") == [run.one("platform.certificate")]
    assert routers[trusting].requests
    assert routers[strict].requests == []
