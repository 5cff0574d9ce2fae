"""Starts and stops the cloud."""

from __future__ import annotations

import base64
import json
import os
import shutil
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .. import images, sandbox
from ..shell import CACHE, STATE, run, shared_root, spawn, wait_for

PASSWORD = "lab-password"
PORTS = {"keystone": 5000, "neutron": 9696, "designate": 9001, "octavia": 9876}
ALL_PORTS = PORTS | {"other": 9697}
AUTH_URL = "http://127.0.0.1:5000/v3"
CLOUDS = STATE / "clouds.yaml"
ROOT = STATE / "roots/cloud/root"
DATA = "/var/lib/lab"
DATABASE = ("--no-defaults", f"--socket={DATA}/mariadb.sock")
MIGRATIONS = (
    ("keystone", "keystone-manage", "db_sync"),
    ("neutron", "neutron-db-manage", "upgrade", "heads"),
    ("designate", "designate-manage", "database", "sync"),
    ("octavia", "octavia-db-manage", "upgrade", "head"),
)
ENVIRONMENT = {
    "PATH": "/opt/openstack/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "PYTHONPATH": "/etc/lab",
    "ASGI_WORKERS": "1",
    "OS_NEUTRON_CONFIG_FILES": "neutron.conf",
    **{f"OS_{service.upper()}_CONFIG_DIR": "/etc/lab" for service in PORTS},
    **{f"{tool}_{kind}DIR": DATA for tool in ("OVS", "OVN") for kind in ("RUN", "LOG", "DB")},
}


def call(*command: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return run("chroot", ROOT, *command, env=ENVIRONMENT, **options)


def _daemon(name: str, *command: object) -> None:
    join = f'echo $$ > {sandbox.cgroup_for("cloud")}/cgroup.procs; exec "$@"'
    spawn(name, "sh", "-c", join, "sh", "chroot", ROOT, *command, env=ENVIRONMENT)


def start() -> None:
    sandbox.require()
    shared_root(images.CLOUD.require(), "cloud")
    _configure()
    _start_ovn()
    _start_database()
    _create_tables()
    bootstrap = ("--bootstrap-password", PASSWORD, "--bootstrap-region-id", "lab", "--bootstrap-public-url")
    _manage("keystone", "keystone-manage", "bootstrap", *bootstrap, AUTH_URL)
    _serve("keystone")
    _seed_catalog()
    _daemon("named", "named", "-g", "-n", "1", "-c", "/etc/lab/named.conf")
    with ThreadPoolExecutor() as pool:
        list(pool.map(_serve, ("neutron", "designate")))
    _seed_external_network()


def start_octavia() -> None:
    """Start Octavia, for the tests that need it. Its amphora provider has an API, and no worker."""
    if _is_up("octavia"):
        return
    Path("/run/octavia").mkdir()  # the provider's sockets
    agent = ("octavia-driver-agent", "--config-file", "/etc/lab/octavia.conf")
    _daemon("octavia-agent", "python", "-m", "launch", *agent)
    wait_for("Octavia's agent", Path("/run/octavia/get.sock").exists)
    _serve("octavia")


def start_other_neutron() -> None:
    """Start a second server on the same database, for the cloud `other`. launch.py says how it differs."""
    if _is_up("other"):
        return
    _serve("other")
    entry = cloud_entry("member") | {"network_endpoint_override": f"http://127.0.0.1:{ALL_PORTS['other']}"}
    CLOUDS.write_text(json.dumps({"clouds": json.loads(CLOUDS.read_text())["clouds"] | {"other": entry}}))


def stop() -> None:
    if ROOT.exists():
        sandbox.remove_cgroup(sandbox.cgroup_for("cloud"))
        run("umount", "--lazy", ROOT)
        shutil.rmtree(ROOT.parent)


def _configure() -> None:
    here, etc = Path(__file__).parent, ROOT / "etc/lab"
    shutil.copytree(here / "etc", etc)
    shutil.copy(here / "launch.py", etc)
    shutil.copy(next(ROOT.glob("opt/openstack/lib/*/site-packages/etc/designate/api-paste.ini")), etc)
    for service in PORTS:
        own = etc / f"{service}.conf"
        own.write_text((etc / "common.conf").read_text() + own.read_text())
    (etc / "rndc.key").write_text(call("tsig-keygen", "rndc-key").stdout)
    keys = ROOT / DATA.lstrip("/") / "keys"
    keys.mkdir(mode=0o700, parents=True)
    for index in "01":
        (keys / index).write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
    CLOUDS.write_text(json.dumps({"clouds": {user: cloud_entry(user) for user in USERS}}))


USERS = ("admin", "member", "neighbour")


def cloud_entry(user: str) -> dict[str, object]:
    account = {"username": user, "password": PASSWORD, "project_name": user}
    domains = {"user_domain_id": "default", "project_domain_id": "default"}
    return {"region_name": "lab", "auth": {"auth_url": AUTH_URL, **account, **domains}}


def _start_ovn() -> None:
    for name, schema in (("db", "openvswitch/vswitch"), ("ovnnb_db", "ovn/ovn-nb"), ("ovnsb_db", "ovn/ovn-sb")):
        call("ovsdb-tool", "create", f"{DATA}/{name}.db", f"/usr/share/{schema}.ovsschema")
        _daemon(name, "ovsdb-server", f"{DATA}/{name}.db", f"--remote=punix:{DATA}/{name}.sock")
    chassis = {
        "system-id": "11111111-1111-4111-8111-111111111111",
        "hostname": "lab",
        "ovn-remote": f"unix:{DATA}/ovnsb_db.sock",
        "ovn-encap-type": "geneve",
        "ovn-encap-ip": "127.0.0.1",
        "ovn-bridge-datapath-type": "netdev",  # in user space: needs no kernel module
    }
    settings = [f"external_ids:{key}={value}" for key, value in chassis.items()]
    call("ovs-vsctl", "--retry", "--timeout=30", "--no-wait", "init", "--", "set", "open", ".", *settings)
    _daemon("vswitchd", "ovs-vswitchd", "--pidfile")
    _daemon("northd", "ovn-northd")
    _daemon("ovn-controller", "ovn-controller")


def _start_database() -> None:
    common = ("--no-defaults", "--user=root", f"--datadir={DATA}/mariadb", "--innodb-log-file-size=16M")
    call("mariadb-install-db", *common, "--skip-test-db")
    fast = ("--innodb-flush-log-at-trx-commit=0", "--debug-no-sync", "--character-set-server=utf8")
    socket = f"--socket={DATA}/mariadb.sock"
    _daemon("mariadb", "mariadbd", *common, *fast, socket, "--skip-networking", "--skip-grant-tables")
    create = "".join(f"create database {service};" for service in PORTS)
    wait_for("MariaDB", lambda: call("mariadb", *DATABASE, "-e", create, check=False).returncode == 0)


def _create_tables() -> None:
    """Load the tables from a dump that is kept for each image, since the migrations take half of a start."""
    dump = CACHE / f"{images.CLOUD.path.name}.sql"
    if dump.exists():
        call("mariadb", *DATABASE, input=dump.read_text())
        return
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda words: _manage(*words), MIGRATIONS))
    draft = dump.with_suffix(f".{os.urandom(4).hex()}")  # another sandbox may be doing the same
    draft.write_text(call("mariadb-dump", *DATABASE, "--databases", *PORTS).stdout)
    draft.replace(dump)


def _manage(service: str, tool: str, *arguments: str) -> None:
    call("python", "-m", "launch", tool, "--config-file", f"/etc/lab/{service}.conf", *arguments)


def access_log(service: str) -> Path:
    return STATE / "log" / f"{service}.access"


def _is_up(service: str) -> bool:
    url = AUTH_URL if service == "keystone" else f"http://127.0.0.1:{ALL_PORTS[service]}/"
    try:
        with urllib.request.urlopen(url):
            return True
    except OSError:
        return False


def _serve(service: str) -> None:
    server = ("--workers=1", "--threads=8", "--timeout=300", "--keep-alive=30", "--no-control-socket")
    address = (f"--bind=127.0.0.1:{ALL_PORTS[service]}", f"--access-logfile={access_log(service)}")
    _daemon(service, "python", "-m", "gunicorn", *server, *address, f"launch:application('{service}')")
    wait_for(service, lambda: _is_up(service))


def _seed_catalog() -> None:
    import openstack

    identity = openstack.connect("admin").identity
    for name, kind in (("neutron", "network"), ("designate", "dns"), ("octavia", "load-balancer")):
        service = identity.create_service(name=name, type=kind)
        url = f"http://127.0.0.1:{PORTS[name]}"
        identity.create_endpoint(service_id=service.id, interface="public", region_id="lab", url=url)
    for name in USERS[1:]:
        project = identity.create_project(name=name, domain_id="default")
        user = identity.create_user(name=name, password=PASSWORD, domain_id="default")
        identity.assign_project_role_to_user(project, user, identity.find_role("member"))


def _seed_external_network() -> None:
    import openstack

    network = openstack.connect("admin").network
    public = network.create_network(
        name="public", is_router_external=True, provider_network_type="flat", provider_physical_network="public"
    )
    network.create_subnet(network_id=public.id, ip_version=4, cidr="203.0.113.0/24", is_dhcp_enabled=False)
