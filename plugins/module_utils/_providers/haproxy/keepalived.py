"""Renders the files of keepalived, which holds the listeners' addresses on one of several hosts."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from ..._core.addresses import family
from ..._core.ownership import short_hash
from ..._host import systemd
from .state import VrrpInstance


def configuration(cluster: str, instances: Sequence[VrrpInstance], haproxy_unit: str) -> list[str]:
    """Return a whole configuration. A host gives up the addresses while its HAProxy is down."""
    # keepalived 2.3 refuses a script whose folder is a link, as /bin is on most systems.
    shell = os.path.join(os.path.realpath("/bin"), "sh")
    # SELinux lets keepalived read /proc, and forbids it systemctl.
    is_haproxy_running = f"{shell} -c 'grep -qsF /{haproxy_unit}.service /proc/[0-9]*/cgroup'"
    lines = ["global_defs {", "  vrrp_version 3", "  enable_script_security", "  script_user root", "}"]
    lines += ["vrrp_script haproxy {", f'  script "{is_haproxy_running}"', "  interval 1", "}"]
    for instance in instances:
        lines += _instance(cluster, instance)
    return lines


def _instance(cluster: str, instance: VrrpInstance) -> Iterator[str]:
    yield f"vrrp_instance ipv{family(instance['source'])} {{"
    yield f"  interface {instance['interface']}"
    yield f"  virtual_router_id {int(short_hash(cluster), 16) % 255 + 1}"
    yield f"  priority {instance['priority']}"
    yield from ("  state BACKUP", "  nopreempt", "  advert_int 0.5")
    # Unicast cannot collide with another VRRP group on the segment.
    yield f"  unicast_src_ip {instance['source']}"
    yield from _block("unicast_peer", instance["peers"])
    yield from _block("virtual_ipaddress", instance["addresses"])
    yield from _block("track_script", ["haproxy"])
    yield "}"


def _block(name: str, lines: Sequence[str]) -> list[str]:
    return [f"  {name} {{", *(f"    {line}" for line in lines), "  }"]


def unit(cluster: str, name: str, config_path: str) -> list[str]:
    """Return the systemd unit of this name."""
    return systemd.unit_lines(
        f"Holder of the endpoints of {cluster}",
        f"RuntimeDirectory={name}",
        f"ExecStart=/usr/sbin/keepalived -n -P -f {config_path} -p /run/{name}/main.pid -r /run/{name}/vrrp.pid",
        "ExecReload=/bin/kill -HUP $MAINPID",
        "KillMode=process",
        "Restart=always",
        systemd.RESTART_PAUSE,
    )
