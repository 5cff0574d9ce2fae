"""Plain hosts with systemd and sshd, on one bridge. The controller is their gateway."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from . import images, sandbox, world
from .machine import Bare, Controller, Machine
from .shell import CACHE, CHECKOUT, STATE, overlay, run, spawn, wait_for

GATEWAY = "10.0.0.1"
OUTSIDE = "198.51.100.1"  # beyond the gateway, with no route back to any pod
INVENTORY = STATE / "inventory.json"
SSH_ARGUMENTS = "-F /dev/null -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR"
NUMBERS = {
    "services": 2,
    "services2": 3,
    "master0": 10,
    "master1": 11,
    "master2": 12,
    "worker0": 20,
    "worker1": 21,
    "worker2": 22,
}
CROWD = {f"node{index}": 30 + index for index in range(30)}  # for benchmarks, and not in INVENTORY


def ensure_switch() -> None:
    """Create the hosts' bridge, with a time server and a registry on the controller, unless it exists."""
    sandbox.require()
    if Path("/sys/class/net/lab0").exists():
        return
    run("ip", "link", "add", "lab0", "address", "52:54:00:00:00:01", "type", "bridge", "mcast_snooping", "0")
    run("ip", "address", "add", f"{GATEWAY}/24", "dev", "lab0")
    run("ip", "address", "add", "fd00:10::1/64", "dev", "lab0", "nodad")
    run("ip", "address", "add", f"{OUTSIDE}/32", "dev", "lo")
    run("ip", "link", "set", "lab0", "up")
    world.serve_time(Controller(), GATEWAY)
    world.serve_images(Controller(), OUTSIDE)
    write_inventory(
        {name: {"ansible_host": Host(name).ip} for name in NUMBERS}, {"balancers": ["services", "services2"]}
    )


def write_inventory(variables: Mapping[str, object], groups: Mapping[str, Iterable[str]]) -> None:
    connection = {
        "ansible_user": "root",
        "ansible_ssh_private_key_file": str(STATE / "key"),
        "ansible_ssh_common_args": SSH_ARGUMENTS + " -o KexAlgorithms=curve25519-sha256 -o ServerAliveInterval=2",
        "ansible_python_interpreter": "/usr/bin/python3",
        "ansible_pipelining": True,
    }
    others = {group: {"hosts": {name: {} for name in names}} for group, names in groups.items()}
    INVENTORY.write_text(json.dumps({**others, "lab": {"hosts": variables, "vars": connection}}))


def plug(name: str, *addresses: str, mac: str = "") -> Bare:
    """Plug a bare machine into the hosts' network."""
    ensure_switch()
    machine = Bare(name)
    run("ip", "link", "set", machine.create(mac), "master", "lab0")
    for address in addresses:
        machine.add_address(address)
    return machine


class Host(Machine):
    """A Debian container that boots with systemd, on a disposable copy of an image."""

    def __init__(self, name: str) -> None:
        number = (NUMBERS | CROWD)[name]
        self.name = name
        self.ip, self.ip6, self.mac = f"10.0.0.{number}", f"fd00:10::{number}", f"52:54:00:00:00:{number:02}"
        self.hostname, self.addresses, self.gateway = name, [f"{self.ip}/24", f"{self.ip6}/64"], GATEWAY

    @property
    def root(self) -> Path:
        return STATE / "roots" / self.name / "root"

    def prefix(self) -> list[object]:
        return ["nsenter", "--target", self.pid, "--all"]

    @property
    def pid(self) -> str:
        """Return the process id of the host's systemd, or an empty string while it is down."""
        found = sandbox.cgroup_for(self.name).glob("boot-*/payload/init.scope/cgroup.procs")
        return next((pid for procs in found for pid in procs.read_text().split()), "")

    def start(self, image: images.Image = images.HOST) -> None:
        ensure_switch()
        overlay(image.require(), self.name)
        for folder in ("root/.ssh", "etc/ssl/certs"):
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(STATE / "key.pub", self.root / "root/.ssh/authorized_keys")
        shutil.copy(sandbox.WORLDS_CA, self.root / "etc/ssl/certs/ca-certificates.crt")
        (self.root / "etc/hostname").write_text(self.hostname + "\n")
        arguments = (sandbox.cgroup_for(self.name), self.root, self.name, self.mac, *self.addresses)
        environment = {**os.environ, "GATEWAY": self.gateway, "OPTIONS": "\n".join(self.container_options())}
        spawn(self.name, Path(__file__).with_name("boot.sh"), *arguments, env=environment)

    def container_options(self) -> list[str]:
        """Return further options for systemd-nspawn."""
        if os.environ.get("DAY0_COVERAGE"):  # the test driver's children measure inside the host, and save there
            return [f"--bind-ro={CHECKOUT}", f"--bind={CACHE / 'coverage'}"]
        return []

    def wait(self) -> None:
        def booted() -> bool:
            state = self.pid and self.run("systemctl", "is-system-running", check=False).stdout.strip()
            return state in ("running", "degraded")

        wait_for(f"{self.name} to boot", booted)

    def reboot(self) -> None:
        before = self.pid
        self.run("systemctl", "reboot", check=False)
        wait_for(f"{self.name} to restart", lambda: self.pid not in (before, ""))
        self.wait()
        run("ip", "neighbour", "flush", "dev", "lab0")

    def install(self, *packages: str) -> None:
        """Install packages as an administrator would have, before the collection came."""
        self.run("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-qy", *packages)

    def add_python(self, environment: Path) -> str:
        """Copy in the interpreter behind one of the checkout's virtual environments, and return its path."""
        program = (environment / "bin/python").resolve(strict=True)
        home, unused = program.parents[1], shutil.ignore_patterns("test", "site-packages", "__pycache__", "*.a")
        copy = self.root / home.relative_to("/")
        if not copy.exists():
            shutil.copytree(home, copy, symlinks=True, ignore=unused)
        return str(program)

    @contextmanager
    def administered(self, files: Mapping[str, str], unit: str | None = None) -> Iterator[None]:
        """Write these files and start the packaged service, as the host's administrator would, and undo that after."""
        before = {path: self.run("cat", path, check=False) for path in files}
        for path, text in files.items():
            self.write(path, text)
        self.sh(f"systemctl reset-failed; systemctl restart {unit}" if unit else "true")
        try:
            yield
        finally:
            self.sh(f"systemctl stop {unit}; systemctl reset-failed" if unit else "true")
            for path, old in before.items():
                if old.returncode == 0:
                    self.write(path, old.stdout)
                else:
                    self.run("rm", path)

    def squat(self, protocol: str, port: int, address: str = "") -> None:
        """Have a service named `squatter` hold a port."""
        kind = "DGRAM" if protocol == "udp" else "STREAM"
        hold = f"from socket import *; s = socket(type=SOCK_{kind}); s.bind(({address!r}, {port}))"
        hold += "; import signal; signal.pause()"
        self.run("systemd-run", "--collect", "--unit=squatter", "python3", "-c", hold)
        wait_for("the squatter", lambda: "python3" in self.sh(f"ss -lnp --{protocol} sport = :{port}"))

    def add_pod(self, name: str) -> Bare:
        """Add a namespace behind this host, masqueraded as a CNI would do it."""
        pod = Bare(name)
        cable = pod.create()
        run("ip", "link", "set", cable, "netns", self.pid)
        self.sh(f"ip address add 10.128.0.1/24 dev {cable}; ip link set {cable} up")
        nat = "type nat hook postrouting priority srcnat; ip saddr 10.128.0.0/24 masquerade;"
        self.run("nft", f"table ip pods {{ chain out {{ {nat} }}; }}")
        pod.add_address("10.128.0.2/24")
        pod.run("ip", "route", "add", "default", "via", "10.128.0.1")
        return pod

    def stop(self) -> None:
        if not self.root.exists():
            return
        sandbox.remove_cgroup(sandbox.cgroup_for(self.name))
        run("ip", "link", "delete", f"v-{self.name}", check=False)
        run("umount", "--lazy", self.root)
        shutil.rmtree(self.root.parent)


def start(names: Iterable[str], image: images.Image = images.HOST) -> list[Host]:
    hosts = [Host(name) for name in names]
    for host in hosts:
        host.start(image)
    for host in hosts:
        host.wait()
    return hosts


def use_resolver(address: str, *machines: Host) -> None:
    """Set the resolver of these hosts, and of the controller, which also plays the installer's machine."""
    sandbox.RESOLV_CONF.write_text(f"nameserver {address}\n")
    for machine in machines:
        machine.write("/etc/resolv.conf", f"nameserver {address}\n")


def stop_all() -> None:
    sandbox.RESOLV_CONF.write_text("")
    for name in NUMBERS | CROWD:
        Host(name).stop()
