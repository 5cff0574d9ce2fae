import re
from contextlib import contextmanager, nullcontext

import pytest

from lab import hosts
from support.clusters import cluster
from support.driver import Driver

BASICS = ("test_1_it_previews", "test_2_what_left", "test_2_an_equal", "test_3_an_obstacle", "test_5_")
USUAL = (
    *BASICS,
    "test_1_",
    "test_2_two",
    "test_upgrade",
    "test_traffic",
    "test_the_example",
    "test_no_credential",
    "test_running",
    "test_purge",
)
KILLS = "test_4_and_5"


def undone_after(arrangement):
    """Like `contextmanager`, but what follows the `yield` runs after a failed test too."""

    @contextmanager
    def context(*arguments, **keywords):
        steps = arrangement(*arguments, **keywords)
        value = next(steps)
        try:
            yield value
        finally:
            next(steps, None)

    return context


class Bench:
    module: str
    section: str
    settings: object  # that section of the description
    needs = "lab"  # a fixture
    variant = ""
    marks = pytest.mark.apis
    credentials = None
    has_bulk_writes = True
    # Whether each run of the interruption test can go on from the last. A host's always begins with the same writes.
    resumes = True
    serves_nodes = True  # so an empty list of them would take something away
    stores_roles = True  # so a run can tell that a master would be dropped
    knows_addresses = True  # so a master's new address changes something
    feeds_installer = False  # so a running cluster does not use what it writes
    meets_faults = False
    left_out = ()  # tests, by the start of their names
    in_every_run = ("test",)  # likewise; the others are slow, and only `make test-all` runs them
    has_lock = False  # two runs at once take turns

    def __init__(self, folder):
        self.folder, self.driver = folder, Driver(folder, self.credentials)

    def start(self):
        pass

    def stop(self):
        pass

    def description(self, *, second=False, extra=False, workers=1):
        """`extra` adds one more thing to provide: by default, the node worker1."""
        return cluster(second=second, workers=workers + extra, **{self.section: self.settings})

    def for_teardown(self, *, second=False):
        """Without nodes and networks."""
        description = self.description(second=second)
        return {key: value for key, value in description.items() if key not in ("nodes", "networks")}

    def example_settings(self):
        """The variables that the module's documented example uses, and options that only the lab needs."""
        return {}, {}

    def macs_put_back(self):
        """A context after which the VMs have their first MACs again, since teardown leaves MACs."""
        return nullcontext()

    def finish_background_work(self):
        """Wait for the jobs that a run started on the platform and did not wait for."""

    def state(self):
        """Everything that the provider could have touched."""
        raise NotImplementedError

    def shape(self):
        """The state, less what differs between two right results, such as ids."""
        return self.state()

    def works(self, *, second=False):
        """Whether the cluster is served."""
        raise NotImplementedError

    def has_extra(self):
        raise NotImplementedError

    def drift(self):
        """Damage something of ours by hand."""
        raise NotImplementedError

    def neighbour(self):
        """A context with someone else's working things beside ours. Yields a test of whether they still work."""
        raise NotImplementedError

    @undone_after
    def lived_in(self):
        """A context in which others rely on the platform. Yields a function that gives their questions' answers."""
        with self.neighbour() as still_works:
            yield lambda: {"the neighbour": still_works()}

    def may_close(self):
        """The answers, at any time, of questions that a firewall is asked to close, by what a run must call them."""
        return {}

    def obstacle(self):
        """A context with someone else's object in the way of the extra. Yields a word that a fault must have."""
        raise NotImplementedError

    twin = None  # where possible: a context in which someone else has already provided the extra


class ApiBench(Bench):
    """The provider calls an API, so a proxy can stand before it."""

    meets_faults = True
    api_section = None  # where the description names the API; default: the provider's section

    @property
    def upstream(self):
        keys = self.description()[self.api_section or self.section]
        return keys.get("url") or f"https://{keys['address']}:{keys['port']}"

    def behind(self, proxy, description):
        name = self.api_section or self.section
        keys = description[name]
        where = {"url": proxy.url} if "url" in keys else {"address": "127.0.0.1", "port": proxy.port}
        trust = {"ca_path": proxy.ca_path, "validate_certs": None} if proxy.upstream.scheme != "dns" else {}
        return description | {name: keys | where | trust}

    def secrets(self):
        entries = (entry.items() for entry in self.driver.credentials.values())
        return [value for items in entries for key, value in items if re.search("secret|password|token$|_key$", key)]


class HostBench(Bench):
    resumes, has_lock, marks = False, True, pytest.mark.daemons
    host_names = ("services",)
    in_every_run = (*USUAL, KILLS, "test_2_a_teardown", "test_the_ptrs", "test_someone_elses")

    def start(self):
        self.host, *_ = hosts.start(self.host_names)
        self.client = hosts.plug("client")
        self.prepare()
        # Packages stay after a teardown, so they belong in the baseline.
        self.driver.provision(self.description())
        self.driver.teardown(self.description())

    def prepare(self):
        pass

    def stop(self):
        self.client.remove()
        hosts.stop_all()

    def state(self):
        return self.host.sh(
            "find /etc /var/lib/day0 -type f ! -name '*.old' -exec md5sum {} + 2>/dev/null | sort -k2;"
            "find /etc /var/lib -name '*day0*' | sort; find /etc/systemd -type l | sort;"
            "systemctl list-units --type=service --state=active --plain --no-legend | cut -d' ' -f1 | grep -v ^user;"
            "nft --stateless list ruleset 2>/dev/null | cat; sysctl net.ipv4.ip_forward net.core.somaxconn"
        ).splitlines()

    def client_as(self, mac="02:00:00:00:00:99", address=None):
        self.client.sh(f"ip address flush dev eth0; ip link set eth0 address {mac}")
        if address:
            self.client.add_address(f"{address}/24")
            self.host.run("ip", "neighbour", "flush", "all")
        return self.client
