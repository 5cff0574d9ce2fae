"""The lab's command line, for `make` and Molecule."""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor

from . import hosts, images, sandbox
from .kubernetes import node
from .openstack import servers
from .shell import LabError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lab")
    parser.add_argument(
        "command", choices=("check", "build", "enter", "init", "hosts", "nodes", "resolver", "cloud", "stop")
    )
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.command == "check":
        reason = sandbox.why_unavailable()
        if reason:
            raise LabError(f"The lab cannot run here: {reason}.")
    elif options.command == "build":
        with ThreadPoolExecutor() as pool:
            list(pool.map(images.Image.build, [images.IMAGES[name] for name in options.arguments]))
    elif options.command == "enter":
        sandbox.enter(options.arguments)
    elif options.command == "init":
        return sandbox.init(options.arguments)
    elif options.command == "hosts":
        hosts.start(options.arguments)
    elif options.command == "nodes":
        node.start(options.arguments)
    elif options.command == "resolver":
        address, *names = options.arguments
        hosts.use_resolver(address, *map(hosts.Host, names))
    elif options.command == "cloud":
        servers.start()
        servers.start_octavia()
    elif options.command == "stop" and sandbox.inside():
        hosts.stop_all()
        servers.stop()
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except LabError as error:
        sys.exit(str(error))
