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
from .restating import restated, users_inventory, users_plan, users_platform

SOURCES = ("DAY0_CLUSTER", "DAY0_INVENTORY")


def in_the_lab(plan, inventory):
    sandbox.require()
    match = Match(plan, inventory)
    match.build()
    return match.description, match.credentials, match.notes


def under_a_scratch_name(plan, inventory):
    """Rename the cluster. One user on one machine always gets the same name, so `destroy` finds what a kill left."""
    name = "scratch-" + short_hash(f"{getpass.getuser()} {socket.gethostname()} {plan.cluster.domain}", 6)
    note = f"this run writes to your own platform, as the cluster {name}.{plan.cluster.base_domain}"
    return restated(plan.cluster) | {"name": name}, {}, [note]


def require_unchanged(record_file):
    """Fail if the description has changed since `create`, or a step would pass for a change that it never saw."""
    if not record_file.exists():
        raise LabError("this scenario has not read a description: run `molecule create`")
    read = json.loads(record_file.read_text())
    for name, path in read["sources"].items():
        os.environ.setdefault(name, path)
    if restated(users_plan(users_inventory()).cluster) != read["description"]:
        raise LabError("the description has changed since `create`: run `molecule destroy`, then start again")


def main(where):
    if where == "images":
        print("host", {"vsphere": "vcenter", "openstack": "cloud"}.get(users_platform(), ""))
        return
    folder = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"])
    if where == "unchanged":
        require_unchanged(folder / "read.json")
        return
    inventory, prepare = users_inventory(), {"lab": in_the_lab, "live": under_a_scratch_name}[where]
    plan = users_plan(inventory)
    description, credentials, notes = prepare(plan, inventory)
    sources = {name: str(path_in(name)) for name in SOURCES if path_in(name)}
    (folder / "read.json").write_text(json.dumps({"sources": sources, "description": restated(plan.cluster)}))
    (folder / "cluster.json").write_text(json.dumps(description, indent=1))
    (folder / "credentials.json").write_text(json.dumps(credentials))  # those of the test doubles, and never the user's
    print(*notes, sep="\n")


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except LabError as error:
        sys.exit(str(error))
