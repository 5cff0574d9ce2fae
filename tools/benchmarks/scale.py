"""How time grows with the number of nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from lab import hosts
from lab.shell import STATE
from support import handmade
from support.clusters import cluster, node

from .timing import Timed, ours, sized, timed

LARGE = {"machine": "10.0.0.0/20", "pod": {"cidr": "10.128.0.0/12", "host_prefix": 24}}


def medians(*runs: Callable[[], Timed], rounds: int = 5) -> list[Timed]:
    """Return the median of each run. The runs take turns, so that a slow spell of the machine affects all of them."""
    timings = [[run() for run in runs] for _ in range(rounds)]
    return [sorted(column)[rounds // 2] for column in zip(*timings, strict=True)]


def planning() -> Iterator[str]:
    (STATE / "empty.yml").write_text("- {hosts: localhost, gather_facts: false, tasks: [debug: {}]}\n")
    plans = (partial(ours, "plan", sized(count, networks=LARGE)) for count in (6, 2000))
    empty, few, many = medians(partial(timed, "empty.yml", {}), *plans)
    yield f"empty playbook | {empty.seconds:.2f} s"
    yield f"6 nodes | {few.seconds:.2f} s | {few.seconds / empty.seconds:.1f}x the empty playbook"
    yield f"2,000 nodes | {many.seconds:.2f} s, {many.megabytes:.0f} MB | {many.seconds / few.seconds:.1f}x six nodes"


def provisioning() -> Iterator[str]:
    for dhcp, dns in (("dnsmasq", "dnsmasq"), ("kea", "bind")):
        hosts.start(["services"])
        providers = {"dhcp": dhcp, "dns": dns, "load_balancer": "haproxy"}
        sections = {name: {"provider": provider, "host": "services"} for name, provider in providers.items()}

        def fresh_copy(count: int, sections: dict[str, dict[str, str]] = sections) -> Timed:
            description, options = sized(count, networks=LARGE, **sections), ("-i", hosts.INVENTORY)
            ours("teardown", description, *options)
            return ours("provision", description, *options, "--skip-tags=verify")

        fresh_copy(6)  # installs the packages
        few, many = medians(partial(fresh_copy, 6), partial(fresh_copy, 500), rounds=3)
        each = (f"{run.seconds:.1f} s, {run.tasks} tasks" for run in (few, many))
        yield f"{dhcp}, {dns}, haproxy: 6 and 500 nodes | {' | '.join(each)} | {many.seconds / few.seconds:.1f}x"
        hosts.stop_all()


def verifying() -> Iterator[str]:
    """Time `verify` when one host has every address that the description names, and drops all that it is sent."""
    (host,) = hosts.start(["services"])
    description = cluster(
        workers=3, networks={"ntp": host.ip}, dhcp="external", dns="external", load_balancer="external"
    )
    for entry in description["nodes"]:
        host.run("ip", "address", "add", f"{entry['ip']}/24", "dev", "eth0")
    host.install("nftables")
    host.run("nft", "table inet t { chain c { type filter hook input priority 0; policy drop; }; }")
    (run,) = medians(partial(ours, "verify", description, "-i", hosts.INVENTORY, succeeds=False), rounds=3)
    yield f"6 nodes, every target silent | {run.seconds:.1f} s"


def rehearsing() -> Iterator[str]:
    """Time `rehearse` from the services host of a healthy site."""
    site = handmade.Site()
    many = [*handmade.NODES, *(node(f"more{index}", "worker", 100 + index) for index in range(54))]
    for nodes, timing in (
        (handmade.NODES, "inter 1s"),
        (handmade.NODES, "inter 10s fall 2 rise 3"),
        (many, "inter 1s"),
    ):
        site.serve(handmade.names_and_leases(nodes), handmade.pools(nodes, timing))
        options = ("-i", hosts.INVENTORY, "-e", "day0_strict=true")
        (run,) = medians(partial(ours, "rehearse", handmade.described(nodes=nodes), *options), rounds=1)
        yield f"{len(nodes)} nodes, health checks `{timing}` | {run.seconds:.1f} s"
    site.remove()
