"""Checks on DNS servers that take updates from us: by RFC 2136, with or without Kerberos, or by PowerDNS's API."""

from __future__ import annotations

from ..findings import Check, CheckClass

# The index of our records.

CLUSTER_ZONE_ELSEWHERE = Check(
    "dns.zone",
    CheckClass.ADVICE,
    "This server does not answer for the zone {subjects}, so the records of {cluster} cannot be removed here.",
    "If they were published on the server that has that zone, tear down there too.",
)
OLD_RECORD_HIDDEN = Check(
    "dns.zone",
    CheckClass.ADVICE,
    "The zone {subjects} is now delegated, which hides our old record {name}.",
    "Remove that record from the zone above it.",
)

# Reading from the server.

UNREACHABLE = Check(
    "platform.unreachable",
    CheckClass.ERROR,
    "The DNS server {subjects} does not answer ({cause}).",
    "Check `dns.address`, and that TCP reaches it. Then run again.",
)
QUERY_FAILED = Check(
    "dns.server",
    CheckClass.ERROR,
    "The DNS server {subjects} fails to answer for {name} ({status}).",
    "Repair the zone that holds {name}.",
)
ZONE_QUERIES_REFUSED = Check(
    "dns.zone",
    CheckClass.ERROR,
    "The server has the zone {subjects}, but refuses queries for {names}.",
    "Let this machine or its key query the zone, as in `allow-query {{ key NAME; ... }}`. To leave PTRs to the "
    "zone's owner, set `dns.reverse: false`.",
)
OPTIONAL_ZONE_QUERIES_REFUSED = Check(
    "dns.zone",
    CheckClass.ADVICE,
    "The server has the zone {subjects}, but refuses queries for {names}.",
    "Let this machine or its key query the zone, as in `allow-query {{ key NAME; ... }}`. To leave PTRs to the "
    "zone's owner, set `dns.reverse: false`.",
)
QUERIES_REFUSED = Check(
    "dns.zone",
    CheckClass.ERROR,
    "The DNS server {subjects} refuses queries for {names}.",
    "Let this machine or its key query the zone, as in `allow-query {{ key NAME; ... }}`, and create the zone if "
    "there is none. To leave PTRs to the zone's owner, set `dns.reverse: false`.",
)
OPTIONAL_QUERIES_REFUSED = Check(
    "dns.zone",
    CheckClass.ADVICE,
    "The DNS server {subjects} refuses queries for {names}.",
    "Let this machine or its key query the zone, as in `allow-query {{ key NAME; ... }}`, and create the zone if "
    "there is none. To leave PTRs to the zone's owner, set `dns.reverse: false`.",
)

# Writing to the server.

POWERDNS_ZONE_IS_A_COPY = Check(
    "dns.privileges",
    CheckClass.ERROR,
    "This server holds only a copy of the zone {subjects}.",
    "Point `dns.url` at the zone's primary.",
)
ZONE_IS_A_COPY = Check(
    "dns.privileges",
    CheckClass.ERROR,
    "This server holds only a copy of the zone {subjects}.",
    "Set `dns.address` to the zone's primary (its SOA record names {primary}).",
)
KEY_MAY_NOT_UPDATE_ZONE = Check(
    "dns.privileges",
    CheckClass.ERROR,
    "The server does not let this key update the zone {subjects} ({status}).",
    "Allow the key in the zone's `allow-update` or `update-policy`. If this server is a secondary, set "
    "`dns.address` to the zone's primary (its SOA record names {primary}).",
)
KEY_MAY_NOT_UPDATE_RECORDS = Check(
    "dns.privileges",
    CheckClass.ERROR,
    "The server does not let this key update {records} in the zone {subjects} ({status}).",
    "Allow the key in the zone's `allow-update` or `update-policy`, then run again.",
)
ACCOUNT_MAY_NOT_UPDATE_ZONE = Check(
    "dns.privileges",
    CheckClass.ERROR,
    "The server does not let {account} update the zone {subjects} ({status}).",
    "Give this account write access to the cluster's names, and the right to create others in the zone. If this "
    "server is a secondary, set `dns.address` to the zone's primary (its SOA record names {primary}).",
)
ACCOUNT_MAY_NOT_UPDATE_RECORDS = Check(
    "dns.privileges",
    CheckClass.ERROR,
    "The server does not let {account} update {records} in the zone {subjects} ({status}).",
    "Give this account write access to these names, and the right to create others in the zone, then run again. A"
    " name belongs to the account that made it, even after it is deleted.",
)
PERMISSION_NOT_VERIFIED = Check(
    "dns.privileges",
    CheckClass.ADVICE,
    "The server's reply cannot be verified, so it is not known that these credentials may write to {subjects}.",
    "No action is needed: each write is read back.",
)
ZONE_CHANGED_MEANWHILE = Check(
    "dns.conflict",
    CheckClass.ERROR,
    "Someone else changed the zone {subjects} during this run.",
    "Run again.",
)
UPDATE_NOT_SERVED = Check(
    "dns.not_served",
    CheckClass.ERROR,
    "The server seemed to take the update of {subjects}, but does not serve it for {records}.",
    "See the server's log, and check that nothing else answers at `dns.address`. Then run again.",
)

# The form of the credentials.

KEY_MIXED_WITH_KERBEROS = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The credentials in {subjects} mix a TSIG key with Kerberos ({options}).",
    "Give `key_name` and `key_secret`. Or, for Kerberos, give `principal` with `password`, with `keytab`, or alone.",
)
PASSWORD_AND_KEYTAB = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The credentials in {subjects} have both a password and a keytab.",
    "Give `principal` with `password`, with `keytab`, or alone.",
)
CREDENTIALS_INCOMPLETE = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The credentials in {subjects} lack {options}.",
    "Give `key_name` and `key_secret`. Or, for Kerberos, give `principal` with `password`, with `keytab`, or alone.",
)
CREDENTIAL_EMPTY = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The {option} in {subjects} is empty.",
    "Give `key_name` and `key_secret`. Or, for Kerberos, give `principal` with `password`, with `keytab`, or alone.",
)

# TSIG keys.

KEY_MALFORMED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The key for {subjects} has a name that is not a DNS name, or a secret that is not base64.",
    "Correct day0_credentials.rfc2136.",
)
KEY_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The DNS server {subjects} refused the key ({reason}).",
    "Check the key's name, secret and algorithm. Active Directory takes no key, but a `principal`.",
)
REPLY_NOT_SIGNED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The DNS server {subjects} did not sign its reply ({reason}).",
    "Check the key's name, secret and algorithm, then run again. Active Directory takes no key, but a `principal`.",
)
CLOCKS_DIFFER = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The clocks of {subjects} and this machine are too far apart.",
    "Set both by NTP, to within five minutes.",
)

# Kerberos.

KERBEROS_LIBRARY_MISSING = Check(
    "platform.library",
    CheckClass.ERROR,
    "The Python library {subjects} is not installed for {python}.",
    "Install python3-{subjects}, or run `{python} -m pip install {subjects}`, which needs a compiler and "
    "libkrb5-dev or krb5-devel.",
)
KERBEROS_LIBRARY_UNSUITABLE = Check(
    "platform.library",
    CheckClass.ERROR,
    "The Kerberos library of {subjects} cannot keep tickets in memory, as that of macOS cannot.",
    "Build {subjects} with MIT Kerberos.",
)
PRINCIPAL_WITHOUT_REALM = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The principal {subjects} names no Kerberos realm.",
    "Write it with the domain's full DNS name, as in {user}@AD.EXAMPLE.COM.",
)
KEYTAB_UNREADABLE = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The keytab {subjects} is missing or cannot be read.",
    "Correct `keytab`, which is a path on the machine that runs Ansible.",
)
NO_TICKET = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The account {subjects} has no valid ticket: this user's cache has none.",
    "Run `kinit {subjects}`, or give a `password` or a `keytab`.",
)
TICKET_EXPIRED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The account {subjects} has no valid ticket: it has expired.",
    "Run `kinit {subjects}`, or give a `password` or a `keytab`.",
)
TICKET_UNUSABLE = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The account {subjects} has no valid ticket ({reason}).",
    "Run `kinit {subjects}`, or give a `password` or a `keytab`.",
)
KEYTAB_GIVES_NO_TICKET = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The keytab of {subjects} gives no ticket ({reason}).",
    "Compare `principal` with `klist -k {keytab}`.",
)
PASSWORD_GIVES_NO_TICKET = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "Kerberos gives {subjects} no ticket ({reason}).",
    "Check krb5.conf, and try `kinit {subjects}`.",
)
UNKNOWN_ACCOUNT = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The domain has no account {subjects}.",
    "Correct `principal`. It takes the logon name, not the mail address.",
)
UNKNOWN_SERVICE = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The domain of {subjects} does not know the service DNS/{host}.",
    "Set `dns.address` to a domain controller.",
)
ACCOUNT_DISABLED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The account {subjects} is disabled, expired or locked out.",
    "Have the account enabled or unlocked.",
)
PASSWORD_EXPIRED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The password of {subjects} has expired, or must be changed first.",
    "Set a new password.",
)
SECRET_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The domain refused the {option} of {subjects}.",
    "Correct `{option}` in day0_credentials.rfc2136.",
)
KDC_UNREACHABLE = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The account {subjects} cannot sign in, because no KDC of {realm} answers.",
    "Open TCP port 88 of the domain controller to this machine.",
)
KDC_UNKNOWN = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The account {subjects} cannot sign in, because no KDC of {realm} is known.",
    "Correct the realm (the DNS server's is {server_realm}), or add it to krb5.conf.",
)
TICKET_NOT_ACCEPTED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The DNS server {subjects} does not accept a ticket for DNS/{host}.",
    "Set `dns.address` to {host}, and check that it takes secure updates and that the clocks agree.",
)
