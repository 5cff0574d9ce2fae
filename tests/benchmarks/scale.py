"""How time grows with the number of nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from lab import hosts
from lab.shell import STATE

from .timing import Timed, ours, sized, timed

LARGE = {"machine": "10.0.0.0/20", "pod": {"cidr": "10.128.0.0/12", "host_prefix": 24}}


def median(run: Callable[[], Timed], runs: int = 5) -> Timed:
    return sorted(run() for _ in range(runs))[runs // 2]


def planning() -> Iterator[str]:
    (STATE / "empty.yml").write_text("- {hosts: localhost, gather_facts: false, tasks: [debug: {}]}\n")
    empty = median(lambda: timed("empty.yml", {}))
    few, many = (median(lambda count=count: ours("plan", sized(count, networks=LARGE))) for count in (6, 2000))
    yield f"empty playbook | {empty.seconds:.2f} s"
    yield f"6 nodes | {few.seconds:.2f} s | {few.seconds / empty.seconds:.1f}x the empty playbook"
    yield f"2,000 nodes | {many.seconds:.2f} s, {many.megabytes:.0f} MB | {many.seconds / few.seconds:.1f}x six nodes"


def provisioning() -> Iterator[str]:
    for dhcp, dns in (("dnsmasq", "dnsmasq"), ("kea", "bind")):
        hosts.start(["services"])
        providers = {"dhcp": dhcp, "dns": dns, "load_balancer": "haproxy"}
        sections = {name: {"provider": provider, "host": "services"} for name, provider in providers.items()}

        def afresh(count: int, sections: dict[str, dict[str, str]] = sections) -> Timed:
            description, options = sized(count, networks=LARGE, **sections), ("-i", hosts.INVENTORY)
            ours("teardown", description, *options)
            return ours("provision", description, *options, "--skip-tags=verify")

        afresh(6)  # installs the packages
        few, many = (median(lambda count=count: afresh(count), 3) for count in (6, 500))
        each = (f"{run.seconds:.1f} s, {run.tasks} tasks" for run in (few, many))
        yield f"{dhcp}, {dns}, haproxy: 6 and 500 nodes | {' | '.join(each)} | {many.seconds / few.seconds:.1f}x"
        hosts.stop_all()
