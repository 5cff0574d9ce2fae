"""Listeners as HAProxy's configuration."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..entries import Listener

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


def configuration(listeners: Sequence[Listener], networks: Sequence[str], *, is_one_of_a_pair: bool) -> list[str]:
    return [*PREAMBLE, *(line for listener in listeners for line in _listen(listener, networks, is_one_of_a_pair))]


def _listen(listener: Listener, networks: Sequence[str], is_one_of_a_pair: bool) -> Iterator[str]:
    port = listener["port"]
    yield f"listen {listener['name']}-{port}"
    # `transparent` lets the standby bind an address that it does not hold yet.
    bind_options = " transparent" if is_one_of_a_pair else ""
    for address in listener["addresses"]:
        yield f"  bind {address}:{port}{bind_options}"
    yield f"  balance {'source' if listener['sticky'] else 'roundrobin'}"
    if listener["inside_only"]:
        yield f"  tcp-request connection reject unless {{ src {' '.join(networks)} }}"
    if listener["health_path"]:
        yield f"  option httpchk GET {listener['health_path']}"
    check = "check check-ssl verify none" if listener["health_path"] else "check"
    yield from (f"  server {member['name']} {member['address']}:{port} {check}" for member in listener["members"])
