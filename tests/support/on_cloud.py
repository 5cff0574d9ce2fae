"""Descriptions for the lab's cloud."""

from support.clusters import cluster

PLATFORM = {"type": "openstack", "cloud": "member"}
VIPS = {"managed_by": "cluster"}


def on_cloud(platform=None, **keys):
    """Return a description whose security groups and ports are OpenStack's. `platform` adds to that section."""
    return cluster(**{"platform": PLATFORM | (platform or {}), "security_groups": None, "dhcp": None, **keys})


def ports(network):
    """Return the project's ports by the first label of their names."""
    return {port.name.partition(".")[0]: port for port in network.ports()}


def assert_error_names(run, code, *names):
    """Check that some error with this code has all these names, among its subjects or in its message."""
    texts = [f"{error['subject']} {error['message']}" for error in run.find(code, status="fail")]
    assert [text for text in texts if all(name in text for name in names)], run.errors
