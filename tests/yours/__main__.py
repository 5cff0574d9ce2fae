"""`python -m yours lab|live` writes the variables for the scenario's playbooks, and prints what a user must know.

`python -m yours images` prints the images that the lab will need.
"""

import getpass
import json
import os
import socket
import sys
from pathlib import Path

from ansible_collections.day0.network.plugins.module_utils.marks import short_hash

from lab import sandbox
from lab.shell import LabError

from .matching import Match
from .restating import restated, their_inventory, their_plan, their_platform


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


def main(where):
    if where == "images":
        print("host", {"vsphere": "vcenter", "openstack": "cloud"}.get(their_platform(), ""))
        return
    inventory, prepare = their_inventory(), {"lab": in_the_lab, "live": under_a_scratch_name}[where]
    description, credentials, notes = prepare(their_plan(inventory), inventory)
    folder = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"])
    (folder / "cluster.json").write_text(json.dumps(description, indent=1))
    (folder / "credentials.json").write_text(json.dumps(credentials))  # the stand-ins', and never the user's
    print(*notes, sep="\n")


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except LabError as error:
        sys.exit(str(error))
