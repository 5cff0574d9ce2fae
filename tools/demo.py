"""`make demo`: rehearses and provisions examples/plain-hosts.yml in the lab, breaks it and repairs it."""

from __future__ import annotations

import subprocess
import sys

from lab import hosts
from lab.machine import Controller
from lab.shell import CHECKOUT

EXAMPLE = "examples/plain-hosts.yml"
NODES = ("master0", "master1", "master2", "worker0", "worker1")


def heading(text: str) -> None:
    print(f"\n=== {text}", flush=True)


def playbook(name: str, *options: str, fails: bool = False) -> str:
    """Run a playbook and show its summary, or all of its output if it does not end as it should."""
    command = ["ansible-playbook", f"day0.network.{name}", "-e", f"day0_cluster={EXAMPLE}"]
    print("$", *command, flush=True)
    done = subprocess.run([*command, *options], cwd=CHECKOUT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if bool(done.returncode) != fails:
        sys.exit(done.stdout + done.stderr)
    verdict = done.stdout.rindex("\n", 0, done.stdout.index(f". {name} of "))
    summary = done.stdout[verdict:].partition("\nok: [")[0].rstrip()
    print(summary.replace(f"{CHECKOUT}/", ""))
    return summary


def show(what: str, found: object, expected: object) -> None:
    print(f"  {what:<58} {found}")
    if found != expected:
        sys.exit(f"That should have been: {expected}")


def before_any_node(*inventory: str) -> hosts.Host:
    heading("Booting a services host in a network namespace, and giving it DHCP, DNS and the load balancer")
    (services,) = hosts.start(["services"])
    services.write("/etc/hosts", f"{hosts.OUTSIDE} quay.io\n")  # the lab has no upstream resolver
    hosts.use_resolver(services.ip)
    playbook("provision", *inventory, "--tags=dhcp,dns,load_balancer")

    heading("Someone drops the bootstrap node from the pool for Ignition. No node exists yet, so they are simulated")
    services.sh("sed -i /10.0.0.9:22623/d /etc/haproxy/day0/*.cfg; systemctl restart 'day0-haproxy-*'")
    found = playbook("rehearse", *inventory, fails=True)
    show("the rehearsal names it", "lacks bootstrap" in found, True)
    return services


def with_lab() -> None:
    inventory = ("-i", str(hosts.INVENTORY))
    services = before_any_node(*inventory)

    heading("Booting five nodes")
    master0, master1, _, worker0, _ = nodes = hosts.start(NODES)
    hosts.use_resolver(services.ip, *nodes)
    outsider, newcomer = hosts.plug("outsider", "10.0.0.99/24"), hosts.plug("newcomer", mac="52:54:00:00:00:09")
    master1.listen(2379, 10250)
    worker0.listen(10250)

    def reach(port: int, target: hosts.Host, *, master: bool, from_outside: bool) -> None:
        for who, machine, expected in (("master0", master0, master), ("an outsider", outsider, from_outside)):
            states = {True: "open", False: "blocked"}
            show(f"{who} -> {target.name} tcp/{port}", states[machine.reaches(target.ip, port)], states[expected])

    heading("Before: the kubelet's port is open to anyone on the subnet")
    reach(10250, worker0, master=True, from_outside=True)

    heading("Provisioning")
    playbook("provision", *inventory)

    heading("After")
    reach(10250, worker0, master=True, from_outside=False)
    reach(2379, master1, master=True, from_outside=False)
    for question, answer in (
        ("api.okd.example.com", "10.0.0.2"),
        ("anything.apps.okd.example.com", "10.0.0.2"),
        ("-x 10.0.0.20", "worker0.okd.example.com."),
    ):
        show(f"dig {question}", " ".join(Controller().dig(services.ip, *question.split())), answer)
    show("a pod behind worker0 reaches the outside", worker0.add_pod("pod").reaches(*outside_listener()), True)
    lease = newcomer.lease()
    show("DHCP for the bootstrap node's MAC", f"{lease.get('ip')} {lease.get('hostname')}", "10.0.0.9 bootstrap")
    newcomer.remove()

    heading("Someone removes worker1's DNS records, and blocks the kubelet's port on worker0")
    services.sh("sed -i /worker1/d /etc/dnsmasq.d/day0-*-dns.conf; systemctl restart dnsmasq")
    worker0.sh("nft insert rule inet $(nft list tables | grep -o 'day0_.*') machine_network tcp dport 10250 drop")
    found = playbook("verify", *inventory, fails=True)
    show("verify names both", "PTR worker1" in found and "tcp/10250 is dropped" in found, True)

    heading("Provisioning repairs it, and verifies again")
    playbook("provision", *inventory)

    heading("With the nodes up, and a simulated bootstrap node")
    found = playbook("rehearse", *inventory, "-e", "day0_strict=false")
    show("all was checked but the sysctls of the absent node", "76 of 77 steps working" in found, True)

    heading("Tearing down")
    playbook("teardown", *inventory)
    reach(10250, worker0, master=True, from_outside=True)
    print("\nThe lab ends with this command. Nothing of it keeps running.")


def outside_listener() -> tuple[str, int]:
    Controller().listen(8080)
    return hosts.OUTSIDE, 8080


if __name__ == "__main__":
    if "--plan-only" in sys.argv:
        heading("Without the lab, here is the offline part")
        playbook("plan")
    else:
        with_lab()
