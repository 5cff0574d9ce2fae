"""`python -m yours lab|live` writes the variables for the scenario's playbooks, and prints what a user must know.

`python -m yours images` prints the images that the lab will need.
`python -m yours unchanged` fails if the description is no longer the one that was read then.
"""

import getpass
import json
import os
import socket
import sys
from pathlib import Path

from ansible_collections.day0.network.plugins.module_utils._core.ownership import short_hash

from lab import sandbox
from lab.shell import LabError, path_in

from .matching import Match
from .restating import restated, their_inventory, their_plan, their_platform

SOURCES = ("DAY0_CLUSTER", "DAY0_INVENTORY")


def in_the_lab(plan, inventory):
    sandbox.require()
    match = Match(plan, inventory)
    match.build()
    return match.description, match.credentials, match.notes


def under_a_scratch_name(plan, inventory):
    """The same for each run of one user on one machine, so that a later `destroy` finds what a killed run left."""
    name = "scratch-" + short_hash(f"{getpass.getuser()} {socket.gethostname()} {plan.cluster.domain}", 6)
    note = f"this run writes to your own platform, as the cluster {name}.{plan.cluster.base_domain}"
    return restated(plan.cluster) | {"name": name}, {}, [note]


def require_unchanged(note):
    """A step that ran on the old one would be green for a change that it never saw."""
    if not note.exists():
        raise LabError("this scenario has not read a description: run `molecule create`")
    read = json.loads(note.read_text())
    for name, path in read["sources"].items():
        os.environ.setdefault(name, path)
    if restated(their_plan(their_inventory()).cluster) != read["description"]:
        raise LabError("the description has changed since `create`: run `molecule destroy`, then start again")


def main(where):
    if where == "images":
        print("host", {"vsphere": "vcenter", "openstack": "cloud"}.get(their_platform(), ""))
        return
    folder = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"])
    if where == "unchanged":
        require_unchanged(folder / "read.json")
        return
    inventory, prepare = their_inventory(), {"lab": in_the_lab, "live": under_a_scratch_name}[where]
    plan = their_plan(inventory)
    description, credentials, notes = prepare(plan, inventory)
    sources = {name: str(path) for name in SOURCES if (path := path_in(name))}
    (folder / "read.json").write_text(json.dumps({"sources": sources, "description": restated(plan.cluster)}))
    (folder / "cluster.json").write_text(json.dumps(description, indent=1))
    (folder / "credentials.json").write_text(json.dumps(credentials))  # the stand-ins', and never the user's
    print(*notes, sep="\n")


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except LabError as error:
        sys.exit(str(error))
