"""A BIND that we start answers only the plan's clients, and an upgrade gets there without cutting anyone off."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import host_dns

from lab import hosts
from lab.machine import Controller
from support.api_server import serve_api
from support.clusters import cluster

pytestmark = pytest.mark.daemons


def answers_an_outsider():
    assert Controller().dig("10.0.0.2", "api.okd.example.com") == ["10.0.0.10"]
    return Controller().dig("10.0.0.2", "-b", hosts.OUTSIDE, "api.okd.example.com") == ["10.0.0.10"]


def test_an_open_bind_is_closed_on_a_running_cluster_only_with_force(boot, driver, plug):
    (services,) = boot("services")
    endpoints = {"api": "10.0.0.10", "ingress": "10.0.0.20"}
    description = cluster(dns={"provider": "bind", "host": "services"}, endpoints=endpoints)
    driver.provision(description)
    serve_api(plug("10.0.0.10/24"), "master0")
    services.sh(  # as an earlier release left it
        "sed -i /limits_clients/d /etc/day0/state/bind/*.json;"
        "sed -i 's/allow-query {[^}]*}/allow-query { any; }/' /etc/bind/day0/named.conf; systemctl restart day0-named"
    )
    assert driver.fails(description).one(host_dns.CLOSES_OPEN_SERVER, tool="bind")
    assert answers_an_outsider()

    driver.provision(description, force=True)
    assert not answers_an_outsider()
    services.sh("rm -r /etc/day0/state")
    driver.provision(description)
    assert not answers_an_outsider()
