"""Entry points for the OpenStack services. Runs inside the cloud image, not on the controller."""

from __future__ import annotations

import functools
import gc
import importlib
import os
import sys
import threading
from importlib.metadata import entry_points
from typing import Any

POLL_SECONDS = 0.15  # for Designate's worker, whose own settings take whole seconds only
STALE_SECONDS = 2  # after which Designate polls again for a zone that it left PENDING, as earlier releases need


def application(service: str) -> Any:
    del sys.argv[1:]  # oslo.config would read the web server's arguments
    if service == "octavia":
        sys.argv += ["--config-file", "/etc/lab/octavia.conf"]
    gc.disable()
    if service == "other":
        service = _as_another_neutron()
    else:
        _keep_policy_and_statements()
    api = _designate() if service == "designate" else importlib.import_module(f"{service}.wsgi.api").application
    gc.freeze()  # what is loaded stays, so collections need not visit it
    gc.set_threshold(50_000)
    gc.enable()
    return _with_a_roomy_stack(api)


def _keep_policy_and_statements() -> None:
    """Load the policy once, and cache more SQL. Each permission check would otherwise look for policy files."""
    enforcer, sqlalchemy = importlib.import_module("oslo_policy.policy").Enforcer, importlib.import_module("sqlalchemy")
    load_rules = enforcer.load_rules

    def load_if_new(policy: Any, force_reload: bool = False) -> None:
        if force_reload or not policy.rules or not policy.registered_rules.keys() <= policy.rules.keys():
            load_rules(policy, force_reload)

    enforcer.load_rules = load_if_new
    sqlalchemy.create_engine = functools.partial(sqlalchemy.create_engine, query_cache_size=5000)  # from 500


def _with_a_roomy_stack(api: Any) -> Any:
    """Wrap an API in one huge stack frame, since Python maps and unmaps memory whenever calls cross a 16 kB line."""

    def serve(environment: Any, start_response: Any) -> Any:
        return api(environment, start_response)

    serve.__code__ = serve.__code__.replace(co_stacksize=2**16)
    return serve


def _as_another_neutron() -> str:
    """Set up a Neutron with no routers and a relaxed policy. As on older clouds, tags are short and quotas plain."""
    os.environ["OS_NEUTRON_CONFIG_FILES"] = "neutron.conf;other.conf"
    manager = importlib.import_module("neutron.api.extensions").ExtensionManager
    add_extension = manager.add_extension

    def add_as_it_once_was(extensions: Any, extension: Any) -> None:
        if extension.get_alias() == "standard-attr-tag":
            extension.get_alias.__globals__["MAX_TAG_LEN"] = 60  # Neutron runs each file anew, and keeps no module
        if extension.get_alias() != "quota_details":
            add_extension(extensions, extension)

    manager.add_extension = add_as_it_once_was
    return "neutron"


def _designate() -> Any:
    """Start all of Designate in this process, on an in-memory message bus, which saves running RabbitMQ."""
    importlib.import_module("designate.cmd")
    api = importlib.import_module("designate.api.wsgi").init_application()
    worker = importlib.import_module("designate.worker.tasks.base").TaskConfig
    worker.delay = worker.retry_interval = POLL_SECONDS
    worker.max_prop_time = STALE_SECONDS
    _keep_deleted_zones_deleted()
    importlib.import_module("designate.central.service").Service().start()
    pools = importlib.import_module("designate.manage.pool").PoolCommands()
    pools.update("/etc/lab/pools.yaml", False, False, True)
    for daemon in ("worker", "mdns", "producer"):
        importlib.import_module(f"designate.{daemon}.service").Service().start()
    return api


def _keep_deleted_zones_deleted() -> None:
    """Drop an update that follows its zone's deletion, as the hurried recovery sends. BIND would get the zone back."""
    backend = importlib.import_module("designate.backend.impl_bind9").Bind9Backend
    update_zone, delete_zone = backend.update_zone, backend.delete_zone
    one_at_a_time, deleted = threading.Lock(), set()

    def update_unless_deleted(bind: Any, context: Any, zone: Any) -> None:
        with one_at_a_time:
            if zone.id not in deleted:
                update_zone(bind, context, zone)

    def delete_for_good(bind: Any, context: Any, zone: Any, *more: Any) -> None:
        with one_at_a_time:
            deleted.add(zone.id)
            delete_zone(bind, context, zone, *more)

    backend.update_zone, backend.delete_zone = update_unless_deleted, delete_for_good


if __name__ == "__main__":
    gc.disable()  # these commands are short
    del sys.argv[0]
    sys.exit(entry_points(group="console_scripts")[sys.argv[0]].load()())
