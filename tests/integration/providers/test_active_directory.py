"""Kerberos against a real Samba domain controller. tests/contract has its promises, for a user with a password."""

import sys
import time

import dns.flags
import dns.message
import dns.opcode
import dns.query
import pytest

from lab import domain, sandbox
from lab.shell import STATE
from support import active_directory, name_servers, sites
from support.active_directory import with_password
from support.clusters import cluster
from support.driver import Driver

pytestmark = pytest.mark.dns

API, USER = "api.okd.example.com", f"day0@{domain.REALM}"
TICKETS = STATE / "users.tickets"


def described(address=domain.ADDRESS, **more):
    return cluster(dns={"provider": "rfc2136", "address": address, **more})


def served(question=f"{API} A"):
    return sites.answers([question])[question]


@pytest.fixture(scope="module")
def dc(lab):
    found = domain.DomainController()
    found.start()
    yield found
    found.stop()


@pytest.fixture
def driver(dc, tmp_path, monkeypatch):
    """On a controller with no krb5.conf, no resolver and no ticket."""
    monkeypatch.setenv("KRB5_CONFIG", str(tmp_path / "krb5.conf"))
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{TICKETS}")
    TICKETS.unlink(missing_ok=True)
    return Driver(tmp_path, with_password())


def kinit(dc, user="day0", *options):
    dc.run("kinit", "-c", TICKETS, "-kt", f"/root/{user}.keytab", *options, user)
    return TICKETS.read_bytes()


def lives_and_goes(driver, description):
    assert "dns." not in str(driver.provision(description).findings("warn"))
    assert served() == ["10.0.0.2"]
    driver.teardown(description)
    assert served() == []


def refused(driver, **credentials):
    driver.credentials = {"rfc2136": credentials}
    faults = driver.refused(described())
    assert "Canary" not in faults
    return faults


def test_a_password_needs_no_set_up_and_leaves_no_ticket(driver):
    driver.credentials = with_password(principal="day0@example.com", keytab=None)
    lives_and_goes(driver, described())
    assert not TICKETS.exists()


def test_a_keytab_leaves_another_users_tickets_alone(dc, driver):
    tickets = kinit(dc, "colleague")
    driver.credentials = {"rfc2136": {"principal": USER, "keytab": dc.keytab("day0")}}
    lives_and_goes(driver, described())
    assert TICKETS.read_bytes() == tickets


def test_a_ticket_at_hand_is_only_read(dc, driver):
    assert f"run `kinit {USER}`" in refused(driver, principal=USER)
    kinit(dc, "colleague")
    assert f"run `kinit {USER}`" in refused(driver, principal=USER)
    tickets = kinit(dc)
    lives_and_goes(driver, described())
    assert TICKETS.read_bytes() == tickets


def test_an_expired_ticket_is_named_and_left_as_it_is(dc, driver):
    tickets = kinit(dc, "day0", "-l", "1s")
    time.sleep(2)
    faults = refused(driver, principal=USER)
    assert "expired" in faults
    assert f"run `kinit {USER}`" in faults
    assert TICKETS.read_bytes() == tickets


def test_the_address_may_be_any_name_of_the_server_and_krb5_conf_anothers(driver, tmp_path):
    (tmp_path / "krb5.conf").write_text("[libdefaults]\ndefault_realm = EXAMPLE.NET\nrdns = true\n")
    sandbox.RESOLV_CONF.write_text(f"nameserver {domain.ADDRESS}\n")
    try:
        lives_and_goes(driver, described("example.com"))
    finally:
        sandbox.RESOLV_CONF.write_text("")


@pytest.mark.parametrize(
    ("credentials", "said"),
    [
        ({"password": "Canary-2"}, "the domain refused its password; correct `password`"),
        ({"principal": "nobody@EXAMPLE.COM"}, "the domain has no such account"),
        ({"principal": "disabled@EXAMPLE.COM"}, "disabled, expired or locked out"),
        ({"principal": "newcomer@EXAMPLE.COM"}, "must be changed first"),
        ({"principal": "day0@CORP"}, "no KDC of CORP is known; correct the realm (the name server's is EXAMPLE.COM)"),
        ({"principal": "CORP\\day0"}, "names no Kerberos realm; write it with the domain's full DNS name, as in day0@"),
        ({"principal": None}, "it lacks principal"),
        ({"password": ""}, "its password is empty"),
        ({"keytab": "/missing"}, "both a password and a keytab"),
        ({"keytab": "/missing", "password": None}, "/missing: this keytab is missing"),
        ({"key_name": "lab"}, "mixes a TSIG key with Kerberos (key_name, principal, password)"),
        (
            {"principal": None, "password": None, **name_servers.TSIG},
            "Active Directory takes no key, but a `principal`",
        ),
    ],
)
def test_credentials_that_cannot_work_are_explained(driver, credentials, said):
    assert said in refused(driver, **with_password(**credentials)["rfc2136"])


def test_a_keytab_that_does_not_fit_is_explained(dc, driver, tmp_path):
    assert "compare `principal` with `klist -k" in refused(driver, principal=USER, keytab=dc.keytab("colleague"))
    keytab = STATE / "outdated.keytab"
    dc.run("ktutil", input=f"addent -password -p {USER} -k 2 -e aes256-cts\nan old password\nwkt {keytab}\n")
    assert "the domain refused its keytab" in refused(driver, principal=USER, keytab=str(keytab))


def test_only_kerberos_needs_gssapi(driver, monkeypatch):
    monkeypatch.setitem(sys.modules, "gssapi", None)
    assert "pip install gssapi" in driver.refused(described())
    assert "gssapi" not in refused(driver, **name_servers.TSIG)


def test_a_name_of_another_account_is_found_before_any_write(dc, driver):
    description = described() | {"name": "taken"}
    record = ("example.com", "api.taken.example.com", "TXT")
    active_directory.set_record(dc, *record, '"theirs"', user="colleague")
    before = active_directory.stored(dc)
    assert f"does not let {USER} update api.taken.example.com A (" in driver.refused(description)
    assert active_directory.stored(dc) == before

    # Nothing shows that a deleted name is still theirs, until it is written.
    active_directory.set_record(dc, *record, None, user="colleague")
    before = active_directory.stored(dc)
    assert "even after it is deleted" in str(driver.attempt("provision", description).faults)
    assert active_directory.stored(dc) == before


def test_a_record_that_equals_a_wildcard_above_it_is_told_from_it(dc, driver):
    wildcard = ("example.com", "*.example.com", "A")
    active_directory.set_record(dc, *wildcard, "10.0.0.2")
    before = active_directory.stored(dc)
    driver.provision(described(ttl=60))
    assert API in [name for name, *_ in active_directory.stored(dc)]
    assert driver.provision(described(ttl=60)).writes == 0
    driver.teardown(described())
    assert active_directory.stored(dc) == before
    active_directory.set_record(dc, *wildcard, None)


def test_a_large_change_is_split(dc, driver):
    before = active_directory.stored(dc)
    for version in "ab":
        notes = [{"name": f"note{n % 4}", "type": "TXT", "value": f"{version}{n:0250}"} for n in range(120)]
        driver.provision(described() | {"extra_records": notes})
    assert sum(b"b0000" in data for *_, data in active_directory.stored(dc)) == len(notes)
    driver.teardown(described())
    assert active_directory.stored(dc) == before


def test_an_alias_to_the_outside_is_in_the_way(dc, driver):
    alias = ("example.com", "master0.okd.example.com", "CNAME")
    active_directory.set_record(dc, *alias, "www.example.net.")
    faults = driver.refused(described())
    active_directory.set_record(dc, *alias, None)
    assert "master0.okd.example.com A: someone else's record is in the way (a CNAME record)" in faults


def test_a_pointer_goes_to_the_target_of_its_alias(dc, driver):
    alias = ("0.0.10.in-addr.arpa", "10.0.0.10.in-addr.arpa", "CNAME")
    active_directory.set_record(dc, *alias, "10.reverse.example.com.")
    driver.provision(described())
    assert served("10.reverse.example.com PTR") == ["master0.okd.example.com."]
    driver.teardown(described())
    assert served("10.reverse.example.com PTR") == []
    active_directory.set_record(dc, *alias, None)


def test_a_reply_that_cannot_be_verified_proves_nothing(driver, monkeypatch):
    """Each update comes back as it was sent, with its own signature and no error, and never reaches the server."""
    send = dns.query.tcp

    def echo_updates(message, *where, **options):
        if message.opcode() != dns.opcode.UPDATE:
            return send(message, *where, **options)
        wire = bytearray(message.to_wire())
        wire[2] |= dns.flags.QR >> 8
        return dns.message.from_wire(bytes(wire), message.keyring, message.mac)

    monkeypatch.setattr(dns.query, "tcp", echo_updates)
    assert f"it is not known that {USER} may write" in str(driver.provision(described(), check=True).findings("warn"))
    outcome = driver.attempt("provision", described())
    assert "seemed to take the update, but does not serve it" in str(outcome.faults)
    assert (outcome.changes, served()) == ([], [])


@pytest.mark.parametrize(
    ("state", "said"), [({"has_kdc": False}, "open TCP port 88"), ({"seconds_ahead": 900}, "set both by NTP")]
)
def test_a_closed_kdc_and_a_wrong_clock_are_named(dc, driver, state, said):
    dc.stop()
    dc.start(**state)
    try:
        assert said in driver.refused(described())
    finally:
        dc.stop()
        dc.start()
