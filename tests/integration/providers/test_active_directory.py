"""Kerberos against a real Samba domain controller. The contract has its promises, for a user with a password."""

import sys
import time

import dns.flags
import dns.message
import dns.opcode
import dns.query
import dns.rcode
import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dns_updates

from lab import domain, sandbox
from lab.shell import STATE
from support import active_directory, name_servers, sites
from support.active_directory import with_password
from support.clusters import cluster
from support.dns_requests import requested_records, requests_folder
from support.driver import Driver

pytestmark = pytest.mark.dns

API, USER = "api.okd.example.com", f"day0@{domain.REALM}"
TICKETS = STATE / "users.tickets"


def described(address=domain.ADDRESS, **more):
    return cluster(dns={"provider": "rfc2136", "address": address, **more})


def served(query=f"{API} A"):
    return sites.answers([query])[query]


@pytest.fixture(scope="module")
def dc(lab):
    found = domain.DomainController()
    found.start()
    yield found
    found.stop()


@pytest.fixture
def driver(dc, tmp_path, monkeypatch):
    """Return a driver on a controller with no krb5.conf, no resolver and no ticket."""
    monkeypatch.setenv("KRB5_CONFIG", str(tmp_path / "krb5.conf"))
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{TICKETS}")
    TICKETS.unlink(missing_ok=True)
    return Driver(tmp_path, with_password())


def kinit(dc, user="day0", *options):
    dc.run("kinit", "-c", TICKETS, "-kt", f"/root/{user}.keytab", *options, user)
    return TICKETS.read_bytes()


def check_provision_and_teardown(driver, description):
    assert [code for code in driver.provision(description).codes("warn") if code.startswith("dns.")] == ["dns.aging"]
    assert served() == ["10.0.0.2"]
    driver.teardown(description)
    assert served() == []


def failure_with(driver, **credentials):
    """Return the only error of a run with these credentials, which must not show a password."""
    driver.credentials = {"rfc2136": credentials}
    failed = driver.fails(described())
    assert "Canary" not in str(failed.errors)
    return failed.one(status="fail")


def test_a_password_needs_no_set_up_and_leaves_no_ticket(driver):
    driver.credentials = with_password(principal="day0@example.com", keytab=None)
    check_provision_and_teardown(driver, described())
    assert not TICKETS.exists()


def test_a_keytab_leaves_another_users_tickets_alone(dc, driver):
    tickets = kinit(dc, "colleague")
    driver.credentials = {"rfc2136": {"principal": USER, "keytab": dc.keytab("day0")}}
    check_provision_and_teardown(driver, described())
    assert TICKETS.read_bytes() == tickets


def test_an_existing_ticket_is_only_read(dc, driver):
    assert f"Run `kinit {USER}`" in failure_with(driver, principal=USER)["fix"]
    kinit(dc, "colleague")
    assert f"Run `kinit {USER}`" in failure_with(driver, principal=USER)["fix"]
    tickets = kinit(dc)
    check_provision_and_teardown(driver, described())
    assert TICKETS.read_bytes() == tickets


def test_an_expired_ticket_is_named_and_left_as_it_is(dc, driver):
    tickets = kinit(dc, "day0", "-l", "1s")
    time.sleep(2)
    error = failure_with(driver, principal=USER)
    assert "expired" in error["message"]
    assert f"Run `kinit {USER}`" in error["fix"]
    assert TICKETS.read_bytes() == tickets


def test_any_name_of_the_server_works_with_a_krb5_conf_for_another_realm(driver, tmp_path):
    (tmp_path / "krb5.conf").write_text("[libdefaults]\ndefault_realm = EXAMPLE.NET\nrdns = true\n")
    sandbox.RESOLV_CONF.write_text(f"nameserver {domain.ADDRESS}\n")
    try:
        check_provision_and_teardown(driver, described("example.com"))
    finally:
        sandbox.RESOLV_CONF.write_text("")


@pytest.mark.parametrize(
    ("credentials", "check", "fields"),
    [
        ({"password": "Canary-2"}, dns_updates.SECRET_REFUSED, {"option": "password"}),
        ({"principal": "nobody@EXAMPLE.COM"}, dns_updates.UNKNOWN_ACCOUNT, {}),
        ({"principal": "disabled@EXAMPLE.COM"}, dns_updates.ACCOUNT_DISABLED, {}),
        ({"principal": "newcomer@EXAMPLE.COM"}, dns_updates.PASSWORD_EXPIRED, {}),
        ({"principal": "day0@CORP"}, dns_updates.KDC_UNKNOWN, {"realm": "CORP", "server_realm": "EXAMPLE.COM"}),
    ],
    ids=["wrong password", "unknown account", "disabled account", "expired password", "unknown realm"],
)
def test_credentials_that_the_domain_refuses_are_explained(driver, credentials, check, fields):
    error = failure_with(driver, **with_password(**credentials)["rfc2136"])
    assert (error["id"], error["fields"]) == (check.id, fields)


def test_a_keytab_that_does_not_fit_is_explained(dc, driver):
    error = failure_with(driver, principal=USER, keytab=dc.keytab("colleague"))
    assert error["id"] == dns_updates.KEYTAB_GIVES_NO_TICKET.id
    keytab = STATE / "outdated.keytab"
    dc.run("ktutil", input=f"addent -password -p {USER} -k 2 -e aes256-cts\nan old password\nwkt {keytab}\n")
    error = failure_with(driver, principal=USER, keytab=str(keytab))
    assert (error["id"], error["fields"]) == (dns_updates.SECRET_REFUSED.id, {"option": "keytab"})


def test_only_kerberos_needs_gssapi(driver, monkeypatch):
    monkeypatch.setitem(sys.modules, "gssapi", None)
    driver.fails(described()).one(dns_updates.KERBEROS_LIBRARY_MISSING, subjects="gssapi")
    assert "Active Directory takes no key, but a `principal`" in failure_with(driver, **name_servers.TSIG)["fix"]


def test_only_an_existing_ticket_needs_krb5(driver, monkeypatch):
    monkeypatch.setitem(sys.modules, "krb5", None)
    assert driver.provision(described(), check=True).changes
    error = failure_with(driver, principal=USER)
    assert (error["id"], error["subjects"]) == (dns_updates.KERBEROS_LIBRARY_MISSING.id, ["krb5"])


def test_a_name_of_another_account_is_found_before_any_write(dc, driver):
    description = described() | {"name": "taken"}
    record = ("example.com", "api.taken.example.com", "TXT")
    active_directory.set_record(dc, *record, '"unmanaged"', user="colleague")
    before = active_directory.stored(dc)
    failed = driver.fails(description)
    failed.one(dns_updates.ACCOUNT_MAY_NOT_UPDATE_RECORDS, account=USER, records=["api.taken.example.com A"])
    assert active_directory.stored(dc) == before

    # Nothing shows that a deleted name still belongs to the colleague, until it is written.
    active_directory.set_record(dc, *record, None, user="colleague")
    before = active_directory.stored(dc)
    assert "even after it is deleted" in str(driver.attempt("provision", description).errors)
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
    failed = driver.fails(described())
    active_directory.set_record(dc, *alias, None)
    failed.one("dns.conflict", subjects="master0.okd.example.com A", value="a CNAME record")


def test_a_ptr_record_goes_to_the_target_of_its_alias(dc, driver):
    alias = ("0.0.10.in-addr.arpa", "10.0.0.10.in-addr.arpa", "CNAME")
    active_directory.set_record(dc, *alias, "10.reverse.example.com.")
    driver.provision(described())
    assert served("10.reverse.example.com PTR") == ["master0.okd.example.com."]
    driver.teardown(described())
    assert served("10.reverse.example.com PTR") == []
    active_directory.set_record(dc, *alias, None)


def test_a_reply_that_cannot_be_verified_proves_nothing(driver, monkeypatch):
    """Send each update back as it is, with its own signature and no error, so that it never reaches the server."""
    send = dns.query.tcp

    def echo_updates(message, *where, **options):
        if message.opcode() != dns.opcode.UPDATE:
            return send(message, *where, **options)
        wire = bytearray(message.to_wire())
        wire[2] |= dns.flags.QR >> 8
        return dns.message.from_wire(bytes(wire), message.keyring, message.mac)

    monkeypatch.setattr(dns.query, "tcp", echo_updates)
    assert driver.provision(described(), check=True).find(dns_updates.PERMISSION_NOT_VERIFIED, status="warn")
    result = driver.attempt("provision", described())
    result.one(dns_updates.UPDATE_NOT_SERVED)
    assert (result.changes, served()) == ([], [])


@pytest.mark.parametrize(
    ("state", "check"),
    [({"has_kdc": False}, dns_updates.KDC_UNREACHABLE), ({"seconds_ahead": 900}, dns_updates.CLOCKS_DIFFER)],
    ids=["no KDC", "wrong clock"],
)
def test_a_closed_kdc_and_a_wrong_clock_are_named(dc, driver, state, check):
    dc.stop()
    dc.start(**state)
    try:
        driver.fails(described()).one(check)
    finally:
        dc.stop()
        dc.start()


@pytest.mark.parametrize("refused", ["every update", "only additions"])
def test_a_wildcard_that_the_server_refuses_is_requested(dc, driver, monkeypatch, refused):
    """Refuse as Windows does, with the request's own signature. Nobody has reported whether it also refuses a trial."""
    send, wildcard = dns.query.tcp, "*.apps.okd.example.com"

    def refuse_wildcards(message, *where, **options):
        rrsets = []
        if message.opcode() == dns.opcode.UPDATE:
            additions = [rrset for rrset in message.update if not rrset.deleting]
            rrsets = additions if refused == "only additions" else message.prerequisite + message.update
        if not any(rrset.name.is_wild() for rrset in rrsets):
            return send(message, *where, **options)
        wire = bytearray(message.to_wire())
        wire[2] |= dns.flags.QR >> 8
        wire[3] |= dns.rcode.REFUSED
        return dns.message.from_wire(bytes(wire), message.keyring, message.mac)

    monkeypatch.setattr(dns.query, "tcp", refuse_wildcards)
    before = active_directory.stored(dc)
    run = driver.provision(described())
    run.one("dns.external", records=[f"{wildcard} A"])
    assert (served(), requested_records(driver)) == (["10.0.0.2"], {wildcard: "10.0.0.2"})
    assert wildcard in (requests_folder(driver) / "dns.windows.ps1").read_text()
    assert f"{wildcard} A" not in [change["name"] for change in run.changes]
    again = driver.provision(described())
    assert (again.writes, again.changes, len(again.find("dns.external"))) == (0, [], 1)

    active_directory.set_record(dc, "example.com", wildcard, "A", "10.0.0.2")
    done = driver.provision(described())
    assert (done.writes, done.find("dns.external"), requested_records(driver)) == (0, [], {})
    driver.teardown(described())
    assert served("x.apps.okd.example.com A") == ["10.0.0.2"]
    active_directory.set_record(dc, "example.com", wildcard, "A", None)
    assert active_directory.stored(dc) == before


def test_records_that_can_be_scavenged_are_named_and_refreshed(driver, monkeypatch, tmp_path):
    """Look at the messages, since only Windows takes an update that has only prerequisites as a refresh."""
    send, log = dns.query.tcp, tmp_path / "refreshed"

    def log_refreshes(message, *where, **options):
        reply = send(message, *where, **options)
        if message.opcode() == dns.opcode.UPDATE and not message.update and reply.rcode() == dns.rcode.NOERROR:
            with log.open("a") as file:
                file.writelines(f"{rrset.name}\n" for rrset in message.prerequisite if len(rrset))
        return reply

    names = [API, "10.0.0.10.in-addr.arpa", "_day0.okd.example.com", "_day0-0.okd.example.com"]
    try:
        driver.provision(described()).one("dns.aging", subjects=["example.com", "0.0.10.in-addr.arpa"])
        script = (requests_folder(driver) / "dns.static.windows.ps1").read_text()
        assert [name for name in names if f"'{name}'" not in script] == []
        monkeypatch.setattr(dns.query, "tcp", log_refreshes)
        driver.provision(described(), check=True)
        assert not log.exists() or log.read_text() == ""
        again = driver.provision(described())
        assert (again.writes, again.find("dns.aging")) == (0, [])
        assert {name + "." for name in names} <= set(log.read_text().split())
    finally:
        driver.teardown(described())
