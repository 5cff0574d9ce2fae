"""Reads and changes the lab's Octavia, as the member would by hand."""

from lab.shell import wait_for
from support import cloud


def listed(kind):
    return cloud.connect().load_balancer.get(f"lbaas/{kind}").json()[kind.rpartition("/")[2]]


def settle():
    def is_busy(balancer):
        return "PENDING" in cloud.connect().load_balancer.get(f"lbaas/loadbalancers/{balancer['id']}/status").text

    wait_for("Octavia", lambda: not any(map(is_busy, listed("loadbalancers"))))


def call(method, path, body=None):
    answer = cloud.connect().load_balancer.request(f"lbaas/{path}", method, json=body)
    assert answer.ok, answer.text
    settle()


def named(kind, name):
    return next(found for found in listed(kind) if found["name"] == name)


def delete(kind, name):
    call("DELETE", f"{kind}/{named(kind, name)['id']}" + "?cascade=true" * (kind == "loadbalancers"))


def doors():
    """By address and port: the members' addresses, and the monitor's type if there is one."""
    settle()
    if not (addresses := {found["id"]: found["vip_address"] for found in listed("loadbalancers")}):
        return {}
    checks = {found["pools"][0]["id"]: [found["type"]] for found in listed("healthmonitors")}
    found = {(address, None): [] for address in addresses.values()}
    for listener in listed("listeners"):
        pool = listener["default_pool_id"]
        members = sorted(member["address"] for member in listed(f"pools/{pool}/members")) if pool else []
        found[addresses[listener["loadbalancers"][0]["id"]], listener["protocol_port"]] = members + checks.get(pool, [])
    return found
