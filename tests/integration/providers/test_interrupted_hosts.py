"""Work on a host that was interrupted: a package's installation, or the release of a lease."""

import pytest

from lab.machine import Controller
from support.clusters import cluster

pytestmark = pytest.mark.daemons

ON_SERVICES = {"provider": "dnsmasq", "host": "services"}
# For a package's script. The first time, it kills its ancestors in the lab host: dpkg, apt and the provider.
KILL_ANCESTORS_ONCE = """[ -e /var/tmp/killed ] && exit 0
touch /var/tmp/killed
pid=$PPID
while [ "$pid" -gt 1 ]; do
  ancestors="$pid $ancestors"
  pid=$(awk '/^PPid/ { print $2 }' /proc/$pid/status)
done
kill -KILL $ancestors
"""


@pytest.fixture
def services(boot):
    return boot("services")[0]


@pytest.mark.parametrize("moment", ["preinst", "postinst"])
def test_killed_installation_is_finished_by_the_next_run(services, driver, moment):
    """The package's own script kills dpkg, apt and the provider, once. Then the host restarts."""
    services.write("/srv/kill-once", KILL_ANCESTORS_ONCE)
    services.sh(f"""cd /srv/packages; dpkg-deb -R dnsmasq_*.deb /tmp/d; touch /tmp/d/DEBIAN/{moment}
        sed -i "1a sh /srv/kill-once" /tmp/d/DEBIAN/{moment}; dpkg-deb -b -Znone /tmp/d dnsmasq_*.deb
        apt-ftparchive packages . >Packages; apt-get update""")
    with pytest.raises(ValueError, match="Expecting value"):  # the provider returned no result
        driver.provision(cluster(dns=ON_SERVICES))
    assert services.sh("dpkg --audit || true")
    services.reboot()
    driver.provision(cluster(dns=ON_SERVICES))
    assert Controller().dig("10.0.0.2", "api.okd.example.com") == ["10.0.0.2"]
    assert services.sh("dpkg --audit") == ""


def test_unmanaged_unfinished_installation_is_left_alone(services, driver):
    services.sh("dpkg --unpack /srv/packages/sqlite3_*.deb")
    assert "someone else's installation is unfinished" in driver.refused(cluster(dns=ON_SERVICES))


def test_kill_while_a_stale_lease_is_released_leaves_the_server_running(services, driver, plug):
    description = cluster(dhcp=ON_SERVICES)
    driver.provision(description)
    neighbour = plug(mac="52:54:00:00:00:11")
    assert plug(mac="52:54:00:00:00:10").lease()["ip"] == "10.0.0.10"
    description["nodes"][0]["mac"] = "52:54:00:00:00:99"
    kill_at = 1
    while driver.provision(description, kill_at=kill_at).killed:
        assert neighbour.lease().get("ip") == "10.0.0.11", kill_at
        kill_at += 1
    assert plug(mac="52:54:00:00:00:99").lease()["ip"] == "10.0.0.10"
