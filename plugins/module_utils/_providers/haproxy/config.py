"""Renders the configuration and the unit of HAProxy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from ..._core.addresses import ANYWHERE, family
from ..._host import systemd
from .options import HaproxyListenerArgument
from .state import HaproxyListener

# A member leaves or rejoins a pool within 30 s of its health changing, as OpenShift requires.
PREAMBLE = """\
global
  log /dev/log local0 notice
  user haproxy
  group haproxy
defaults
  mode tcp
  log global
  option dontlognull
  option redispatch
  retries 3
  timeout connect 10s
  timeout client 1h
  timeout server 1h
  timeout check 5s
  default-server inter 5s fall 3 rise 2""".splitlines()


def as_stored(listeners: list[HaproxyListenerArgument]) -> list[HaproxyListener]:
    """Return the module's listeners as the stored type, which differs only in that `sources` may be absent."""
    return cast("list[HaproxyListener]", listeners)


def allowed_sources(listener: HaproxyListener, networks: Sequence[str]) -> list[str]:
    """Return the ranges that may connect to a listener, in the address families that it listens on."""
    sources = listener.get("sources")
    if sources is None:
        sources = list(networks if listener["inside_only"] else ANYWHERE)
    families = set(map(family, listener["addresses"] or sources))
    return [cidr for cidr in sources if family(cidr) in families]


def configuration(
    listeners: Sequence[HaproxyListener],
    networks: Sequence[str],
    own_addresses: Sequence[str],
    *,
    is_one_of_a_pair: bool,
) -> list[str]:
    """Return a whole configuration.

    The load balancer's `own_addresses` may use every listener. That opens nothing, since its host can reach the members
    directly, and it lets that host verify the listeners.
    """
    lines = list(PREAMBLE)
    for listener in listeners:
        sources = dict.fromkeys([*allowed_sources(listener, networks), *own_addresses])
        lines += _listen(listener, list(sources), is_one_of_a_pair)
    return lines


def _listen(listener: HaproxyListener, sources: Sequence[str], is_one_of_a_pair: bool) -> Iterator[str]:
    port = listener["port"]
    yield f"listen {listener['name']}-{port}"
    # `transparent` lets the standby bind an address that it does not hold yet.
    bind_options = " transparent" if is_one_of_a_pair else ""
    for address in listener["addresses"]:
        yield f"  bind {address}:{port}{bind_options}"
    yield f"  balance {'source' if listener['sticky'] else 'roundrobin'}"
    # One range on each line, because HAProxy reads at most 64 words of a line.
    yield from (f"  acl allowed src {source}" for source in sources)
    yield "  tcp-request connection reject" + (" unless allowed" if sources else "")
    if listener["health_path"]:
        yield f"  option httpchk GET {listener['health_path']}"
    check = "check check-ssl verify none" if listener["health_path"] else "check"
    yield from (f"  server {member['name']} {member['address']}:{port} {check}" for member in listener["members"])


def unit(cluster: str, config_path: str) -> list[str]:
    """Return the systemd unit of a cluster's HAProxy."""
    return systemd.unit_lines(
        f"Load balancer of {cluster}",
        "Type=notify",
        f"ExecStart=/usr/sbin/haproxy -Ws -f {config_path}",
        "ExecReload=/bin/kill -USR2 $MAINPID",  # old workers keep their connections until those end
        "KillMode=mixed",
        "SuccessExitStatus=143",
        "Restart=always",
        systemd.RESTART_PAUSE,
    )
