"""Reads and changes the lab's Octavia, as a member of the project would by hand."""

from lab.openstack import servers
from lab.shell import wait_for
from support import cloud


def listed(kind):
    """Return the objects at a path below `lbaas/`, such as `pools`."""
    return cloud.connect().load_balancer.get(f"lbaas/{kind}").json()[kind.rpartition("/")[2]]


def sql(statement):
    """Run a statement in Octavia's database. The API takes some 50 ms for each read, and the tests make thousands."""
    result = servers.call("mariadb", *servers.DATABASE, "-BN", "octavia", "-e", statement)
    return [line.split("\t") for line in result.stdout.splitlines()]


def settle():
    """Wait until no object has a pending change."""
    tables = ("load_balancer", "listener", "pool", "member", "health_monitor")
    pending = " union ".join(f"select id from {table} where provisioning_status like 'PENDING%'" for table in tables)
    wait_for("Octavia", lambda: not sql(pending))


def call(method, path, body=None):
    """Make a request that must succeed, and wait until it has taken effect."""
    response = cloud.connect().load_balancer.request(f"lbaas/{path}", method, json=body)
    assert response.ok, response.text
    settle()


def named(kind, name):
    return next(found for found in listed(kind) if found["name"] == name)


def delete(kind, name):
    path = f"{kind}/{named(kind, name)['id']}"
    if kind == "loadbalancers":
        path += "?cascade=true"
    call("DELETE", path)
    wait_for(f"{name} to go", lambda: name not in [found["name"] for found in listed(kind)])  # OVN's driver is slow
    settle()


def backends():
    """Return each listener's members' addresses and the type of its health monitor, by its address and port."""
    settle()
    rows = sql(
        "select v.ip_address, l.protocol_port, m.ip_address, h.type from vip v"
        " join load_balancer b on b.id = v.load_balancer_id and b.provisioning_status = 'ACTIVE'"
        " left join listener l on l.load_balancer_id = b.id left join member m on m.pool_id = l.default_pool_id"
        " left join health_monitor h on h.pool_id = l.default_pool_id"
    )
    found = {}
    for address, port, *behind in rows:
        found.setdefault((address, None if port == "NULL" else int(port)), set()).update(behind)
    return {listener: sorted(behind - {"NULL"}) for listener, behind in found.items()}
