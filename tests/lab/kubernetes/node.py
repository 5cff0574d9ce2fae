"""A host of the lab with containerd and Kubernetes' programs. It changes nothing about the network by itself."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from pathlib import Path

from .. import images
from ..hosts import Host
from ..shell import wait_for
from .archives import FOLDER

# The kubelet insists on these. They are the whole machine's, and read-only in a host, so it is shown plain files.
SHOWN_TO_THE_KUBELET = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


class Node(Host):
    @property
    def is_master(self) -> bool:
        return self.name.startswith("master")

    def container_options(self) -> list[str]:
        store = self.root.with_name("containerd")  # an overlay cannot be another's upper layer
        store.mkdir()
        return [
            "--system-call-filter=@keyring bpf",
            f"--bind={store}:/var/lib/containerd",
            f"--bind-ro={images.KUBERNETES.require() / FOLDER}:/{FOLDER}",
        ]

    def install_programs(self) -> None:
        shutil.copytree(Path(__file__).with_name("etc"), self.root / "etc", dirs_exist_ok=True)
        self.write("/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n")
        self.install("iptables", "nftables")
        self.sh(f"ln -s /{FOLDER}/bin/* /usr/bin/; ln -sf /dev/null /dev/kmsg")
        for name, value in SHOWN_TO_THE_KUBELET.items():
            self.sh(f"file=$(mktemp -p /run); echo {value} >$file; mount --bind $file /proc/sys/{name}")
        self.sh("systemctl enable kubelet; systemctl start containerd")
        wanted = ["*"] if self.is_master else ["pause", "kube-proxy", "coredns"]
        archives = " ".join(f"/{FOLDER}/{name}.tar" for name in wanted)
        self.sh(f"for archive in {archives}; do ctr --namespace k8s.io images import $archive; done")

    def use_dhcp(self) -> None:
        """Forget the lab's fixed address, and take address, route and resolver from whoever serves them."""
        self.sh("ip -4 address flush dev eth0; systemd-run --unit=dhcp dhclient -d eth0")
        wait_for(f"{self.name} to get a lease", lambda: "nameserver" in self.sh("cat /etc/resolv.conf"))


def start(names: Iterable[str]) -> list[Node]:
    nodes = [Node(name) for name in names]
    for node in nodes:
        node.start()
    for node in nodes:
        node.wait()
        node.install_programs()
    return nodes
