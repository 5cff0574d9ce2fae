"""Entry points for the OpenStack services. Runs inside the cloud image, not on the controller."""

from __future__ import annotations

import importlib
import sys
from importlib.metadata import entry_points
from typing import Any


def application(service: str) -> Any:
    del sys.argv[1:]  # oslo.config would read the web server's arguments
    if service != "designate":
        return importlib.import_module(f"{service}.wsgi.api").application
    # Designate's daemons share this process and an in-memory message bus, which saves running RabbitMQ.
    importlib.import_module("designate.cmd")
    api = importlib.import_module("designate.api.wsgi").init_application()
    importlib.import_module("designate.central.service").Service().start()
    pools = importlib.import_module("designate.manage.pool").PoolCommands()
    pools.update("/etc/lab/pools.yaml", False, False, True)
    for daemon in ("worker", "mdns", "producer"):
        importlib.import_module(f"designate.{daemon}.service").Service().start()
    return api


if __name__ == "__main__":
    del sys.argv[0]
    sys.exit(entry_points(group="console_scripts")[sys.argv[0]].load()())
