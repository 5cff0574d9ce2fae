"""Turns one piece of text into a value. Each function accepts the spellings that people really type."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from ipaddress import (
    ip_address,
    ip_interface,
)
from urllib.parse import urlsplit

from ...module_utils._core.addresses import split_api_address
from ...module_utils._core.findings import FindingError, fault
from ...module_utils._core.protocols import NUMBERS, protocol_name
from .._catalog.cnis import catalogue_name
from .._model.addresses import Address as Address  # TEMPORARY
from .._model.addresses import Network as Network  # TEMPORARY
from .._model.addresses import Server as Server  # TEMPORARY
from .._model.addresses import Span as Span  # TEMPORARY
from .tree import Text, text

LABEL = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")


class Invalid(FindingError):
    """`usable` is what was probably meant, so that the other checks can still run."""

    def __init__(self, message: str, fix: str, usable: object = None, check: str = "input.value") -> None:
        super().__init__(fault(check, "", message, fix))  # TEMPORARY
        self.message, self.fix, self.usable, self.check = message, fix, usable, check


class Odd(Invalid):
    """Usable as it is, but worth a warning."""


def _shown(value: str) -> str:
    """A value is repeated only when it is shaped like an address: anything else could be a secret."""
    return value if re.fullmatch(r"[0-9a-fA-F]{0,4}([.:/-][0-9a-fA-F]{0,4}){2,12}", value) else "this"


def as_address(value: str) -> Address | None:
    try:
        return None if "%" in value else ip_address(value)
    except ValueError:
        return None


def suggestion(word: str, choices: Iterable[str]) -> str | None:
    by_letters = {re.sub("[-_]", "", choice.lower()): choice for choice in choices}
    close = difflib.get_close_matches(re.sub("[-_]", "", word[:60].lower()), by_letters, 1, cutoff=0.7)
    return by_letters[close[0]] if close else None


def address(value: Text) -> Address:
    if value.number is not None:
        raise Invalid("YAML read this address as a number", "put it in quotes")
    if (plain := as_address(value.strip("[]"))) is not None:
        return plain
    first, __, remark = value.partition("  ")
    if (noted := as_address(first)) is not None and not as_address(remark.strip()):
        raise Odd(f"a remark follows {noted}, and was left out", "start the remark with `#`", noted)
    host, __, prefix = value.partition("/")
    if (with_prefix := as_address(host)) is not None and prefix.isdecimal():
        return with_prefix
    raise Invalid(f"{_shown(value)} is not an IP address", "write one such as 192.0.2.10, without leading zeros")


def source_range(value: Text) -> Network:
    """A range, or one address."""
    try:
        parsed = ip_interface(re.sub(r"\s*/\s*|\s+", "/", value.replace("%", "?")))
    except ValueError:
        raise _why_no_range(value) from None
    if parsed.ip != parsed.network.network_address:
        raise Invalid(
            f"{parsed} has host bits set: it is an address in the range, and not its start",
            f"write {parsed.network}",
            parsed.network,
            "network.host_bits",
        )
    return parsed.network


def _why_no_range(value: str) -> Invalid:
    first, slash, length = (part.strip() for part in value.partition("/"))
    if not slash or (start := as_address(first)) is None:
        return Invalid(f"{_shown(value)} is not an address range", "write one such as 192.0.2.0/24")
    usual = f"{start}/{24 if start.version == 4 else 64}"
    if not length:
        return Invalid(f"the range {start}/ has no prefix length after its slash", f"add it, as in {usual}")
    message = f"what follows the slash of {start}/ is no netmask, and no prefix length from 0 to {start.max_prefixlen}"
    return Invalid(message, f"write it as in {usual}")


def network(value: Text) -> Network:
    parsed = source_range(value)
    if parsed.num_addresses == 1:
        raise Invalid(f"{parsed.network_address} is one address, not a range", "add its prefix length, such as /24")
    if int(parsed.network_address) == 0:
        raise Invalid(f"{parsed} is not a usable range", "give the real range")
    return parsed


def span(value: Text) -> Span:
    """A range, one address, or `first-last`."""
    ends = re.split(r"\s*[-\u2013]\s*", value)
    if len(ends) == 1:
        try:
            cidr = source_range(value)
        except Invalid as error:
            raise Invalid(error.message, error.fix, check=error.check) from None  # what it offers is no Span
        return Span(cidr[0], cidr[-1])
    first, last = as_address(ends[0]), as_address(ends[-1])
    if len(ends) > 2 or first is None or last is None or first.version != last.version or int(first) > int(last):
        raise Invalid("this is not a first and a last address, in order", "write one such as 192.0.2.200-192.0.2.250")
    return Span(first, last)


def mac(value: Text) -> str:
    if value.number is not None:
        return _mac_from_number(value.number)
    groups = re.split(r"[:\-. ]", value.lower())
    digits = "".join(group.zfill(2) for group in groups) if len(groups) == 6 and all(groups) else "".join(groups)
    if not re.fullmatch("[0-9a-f]{12}", digits):
        raise Invalid(f"{_shown(value)} is not a MAC address", "write six pairs, such as 52:54:00:12:34:56")
    return ":".join(digits[start : start + 2] for start in range(0, 12, 2))


def _mac_from_number(number: float) -> str:
    """YAML 1.1 reads 52:54:00:12:34:56 in base 60. No other spelling of a MAC gives a number in this range."""
    if not isinstance(number, int) or not 8**11 <= number < 100 * 60**5:
        raise Invalid("YAML read this MAC as a number, and its digits are lost", "put it in quotes")
    pairs = [number // 60**5] + [number // 60**power % 60 for power in range(4, -1, -1)]
    return ":".join(f"{pair:02}" for pair in pairs)


def version(value: Text) -> tuple[int, int]:
    match = re.fullmatch(r"v?(\d{1,3})\.(\d{1,3})([.+-][\w.+-]*)?", value.lower(), re.ASCII)
    if not match:
        raise Invalid("this is not a version", 'write one such as "4.18"')
    if value.number is not None and match[2] in "1234" and len(match[2]) == 1:
        message = f"YAML read this version as a number, so it may have been {value} or {value}0"
        raise Invalid(message, f'put it in quotes: "{value}0" or "{value}"')
    return int(match[1]), int(match[2])


def name(value: Text) -> str:
    """A host name as far as reading goes. checks/nodes.py judges it, so that its fault can name it."""
    cleaned = value.lower().removesuffix(".")
    if not re.fullmatch(r"[\w.-]{1,253}", cleaned):
        raise Invalid("this is not a host name", "use letters, digits and hyphens", check="input.name")
    return cleaned


def is_domain(value: str) -> bool:
    return len(value) <= 253 and all(LABEL.fullmatch(label) for label in value.split("."))


def domain(value: Text) -> str:
    cleaned = value.lower().removesuffix(".")
    if not is_domain(cleaned):
        fix = "use letters, digits and inner hyphens, and at most 63 of them between dots"
        raise Invalid("this is not a valid DNS name", fix, check="input.name")
    return cleaned


def record_name(value: Text) -> str:
    cleaned = value.lower().removesuffix(".")
    if not is_domain(re.sub(r"^\*\.|_", "x", cleaned)):
        raise Invalid("this is not a valid record name", "write a name such as registry.example.com")
    return cleaned


def host(value: Text) -> str:
    """An address or a DNS name."""
    parsed = as_address(value.strip("[]"))
    if parsed is None and re.fullmatch(r"[\d.]+", value):
        address(value)
    return domain(value) if parsed is None else str(parsed)


class ApiAddress(str):
    """A host. Where it was written with a port, or as a URL, this remembers that."""

    port: int | None = None
    is_url = False


def api_address(value: Text) -> ApiAddress:
    """A host, or its URL as a browser shows it."""
    if not re.search("[:/]", value):
        return ApiAddress(host(value))
    if not (parts := split_api_address(value)):
        fix = "write one such as https://pve.example.com:8006/, and put any password in day0_credentials"
        raise Invalid("this is neither a host nor an https URL", fix)
    found = ApiAddress(host(text(parts[0], value.place)))
    found.port, found.is_url = parts[1], "://" in value
    return found


def server(value: Text) -> Server:
    """The host and port of a URL or an image reference. Any user and password in it are dropped here."""
    scheme, __, rest = value.rpartition("://")
    try:
        parts = urlsplit("//" + rest.rpartition("@")[2])
        hostname = (parts.hostname or "").removesuffix(".")
        if is_domain(hostname.replace("_", "x")) or as_address(hostname):
            return Server(hostname, parts.port or (80 if scheme.lower() == "http" else 443))
    except ValueError:
        pass
    raise Invalid("this is not a URL or a host", "write one such as http://proxy.example.com:3128")


def url(value: Text) -> str:
    if not re.fullmatch(r"https?://[^\s@?#]+", value):
        raise Invalid(
            "this is not a plain http(s) URL",
            "write one such as https://host:8443, and put any password in day0_credentials",
        )
    server(value)
    return value.rstrip("/")


def certificates(value: Text) -> str | None:
    """Only the certificates: people paste a private key beside them."""
    return "\n".join(re.findall(r"-----BEGIN CERTIFICATE-----[\w+/=\s]*-----END CERTIFICATE-----", value)) or None


def line(value: Text) -> str:
    if not value.isprintable() or len(value) > 1024:
        raise Invalid("this must be one line of at most 1,024 characters", "shorten it")
    return str(value)


def matching(pattern: str, what: str) -> Callable[[Text], str]:
    def parse(value: Text) -> str:
        if not re.fullmatch(pattern, value, re.ASCII):
            raise Invalid(f"this is not {what}", f"write {what}")
        return str(value)

    return parse


def sysctl_value(value: Text) -> str:
    """The kernel knows no `true`."""
    plain = matching(r"[\w ,./:|%+=-]{1,255}", "a sysctl value on one line")(value)
    if re.fullmatch(r"\d{1,3}(,\d{3})+", plain):
        raise Odd("the kernel reads this as a list, and not as one number", "if it is one, leave out the commas", plain)
    return {"true": "1", "false": "0"}.get(plain.lower(), plain)


def port_span(value: Text) -> tuple[int, int]:
    """One port, or `first-last`."""
    try:
        ends = [integer(1, 65535)(text(end, value.place)) for end in re.split(" *[-:\u2013] *", value, maxsplit=1)]
    except Invalid as error:
        raise Invalid(
            error.message, 'write a port such as 80, a range such as "80-90", or a list such as "80,443"'
        ) from None
    if ends[0] > ends[-1]:
        raise Invalid("the first port is above the last", "swap them")
    return ends[0], ends[-1]


def cni(value: Text) -> str:
    return catalogue_name(matching(r"[A-Za-z][\w.-]{0,39}", "the name of a CNI, such as ovn-kubernetes")(value))


def integer(lowest: int, highest: int) -> Callable[[Text], int]:
    def parse(value: Text) -> int:
        match = re.fullmatch(r"/?(\d{1,10})(\.0+)?", value, re.ASCII)
        if not match or not lowest <= int(match[1]) <= highest:
            raise Invalid(f"this is not a whole number from {lowest} to {highest}", "write one in that range")
        return int(match[1])

    return parse


def boolean(value: Text) -> bool:
    if value.lower() not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise Invalid("this is not true or false", "write true or false")
    return value.lower() in ("true", "yes", "on", "1")


def one_of(choices: Iterable[str], aliases: Mapping[str, str]) -> Callable[[Text], str]:
    allowed = tuple(choices)
    spellings = {
        re.sub("[-_ ]", "", key.lower()): to for key, to in [*zip(allowed, allowed, strict=True), *aliases.items()]
    }

    def parse(value: Text) -> str:
        if found := spellings.get(re.sub("[-_ ]", "", value.lower())):
            return found
        close = suggestion(value, allowed)
        raise Invalid(f"this is not one of {', '.join(allowed)}", f"write `{close}`" if close else "choose one of them")

    return parse


def protocol(value: Text) -> str:
    if value.isdecimal():
        return protocol_name(integer(1, 254)(value))
    return one_of([*NUMBERS, "any"], {})(value)
