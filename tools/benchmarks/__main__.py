"""Runs the named benchmarks, or all of them, each in a lab of its own, and prints their table rows."""

from __future__ import annotations

import subprocess
import sys

from lab import sandbox
from lab.shell import CHECKOUT

from . import against_peers, judging, latency, on_nodes, scale

JOBS = {
    "plan": scale.planning,
    "hosts": scale.provisioning,
    "verify": scale.verifying,
    "rehearse": scale.rehearsing,
    "verdict": judging.agreement,
    "nodes": on_nodes.side_by_side,
    "latency": latency.api_latency,
    "dns": against_peers.dynamic_updates,
    "proxmox": against_peers.proxmox,
    "vsphere": against_peers.vsphere,
    "openstack": against_peers.openstack,
}
STARTS_ITS_OWN_LABS = ("verdict",)

for name in sys.argv[1:] or JOBS:
    if sandbox.inside() or name in STARTS_ITS_OWN_LABS:
        for row in JOBS[name]():
            print(f"| {name} | {row} |", flush=True)
    else:
        subprocess.run([CHECKOUT / "tests/lab/run", "python", "-m", "benchmarks", name], check=True)
