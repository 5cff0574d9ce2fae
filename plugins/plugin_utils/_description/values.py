"""Turns one piece of text into a value. Each parser accepts the spellings that people really type.

A parser takes an `InputText`, and returns the value or raises `ParseError` with a finding about the text's place.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from ipaddress import ip_address, ip_interface
from urllib.parse import urlsplit

from ansible.module_utils.parsing import convert_bool

from ...module_utils._core.addresses import split_api_address
from ...module_utils._core.checks import input_values
from ...module_utils._core.findings import Check, Finding, FindingError
from ...module_utils._core.protocols import NUMBERS, protocol_name
from .._catalog.cnis import catalogue_name
from .._model.addresses import Address, Network, Server, Span
from .tree import InputText, text

DNS_LABEL = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
MAX_DNS_NAME = 253
MAX_LINE = 1024


class ParseError(FindingError):
    """Raised by a parser. `usable` is the value that was probably meant, so that the other checks can still run.

    The finding may be only a warning, about a value that is usable as it is.
    """

    def __init__(self, finding: Finding, usable: object = None) -> None:
        super().__init__(finding)
        self.usable = usable


def suggestion(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice that a misspelt word is closest to, if any is close."""
    by_letters = {re.sub("[-_]", "", choice.lower()): choice for choice in choices}
    close = difflib.get_close_matches(re.sub("[-_]", "", word[:60].lower()), by_letters, 1, cutoff=0.7)
    return by_letters[close[0]] if close else None


def _may_be_quoted(value: str) -> bool:
    """Return True if a value is shaped like an IP or MAC address. Anything else could be a secret."""
    return bool(re.fullmatch(r"[0-9a-fA-F]{0,4}([.:/-][0-9a-fA-F]{0,4}){2,12}", value))


# IP addresses and ranges


def as_address(value: str) -> Address | None:
    """Return the IP address that a text is, or None. An address with a zone, such as `%eth0`, does not count."""
    if "%" in value:
        return None
    try:
        return ip_address(value)
    except ValueError:
        return None


def address(value: InputText) -> Address:
    """Parse an IP address, which may be in brackets or have a prefix length."""
    if value.number is not None:
        raise ParseError(input_values.ADDRESS_READ_AS_NUMBER.about(value.place))
    parsed = as_address(value.strip("[]"))
    if parsed is not None:
        return parsed
    before_remark, __, remark = value.partition("  ")
    parsed = as_address(before_remark)
    if parsed is not None and not as_address(remark.strip()):
        raise ParseError(input_values.ADDRESS_WITH_REMARK.about(value.place), usable=parsed)
    before_slash, __, prefix = value.partition("/")
    parsed = as_address(before_slash)
    if parsed is not None and prefix.isdecimal():
        return parsed
    if _may_be_quoted(value):
        raise ParseError(input_values.MALFORMED_ADDRESS.about(value.place, value=value))
    raise ParseError(input_values.NOT_AN_ADDRESS.about(value.place))


def public_address(value: InputText) -> Address | str:
    """Parse an IP address, or the word `auto`."""
    return "auto" if value.lower() == "auto" else address(value)


def source_range(value: InputText) -> Network:
    """Parse a range, or one IP address. The netmask may be dotted, and may follow a space."""
    try:
        parsed = ip_interface(re.sub(r"\s*/\s*|\s+", "/", value.replace("%", "?")))
    except ValueError:
        raise ParseError(_why_not_a_range(value)) from None
    if parsed.ip != parsed.network.network_address:
        finding = input_values.RANGE_WITH_HOST_BITS.about(value.place, value=parsed, network=parsed.network)
        raise ParseError(finding, usable=parsed.network)
    return parsed.network


def _why_not_a_range(value: InputText) -> Finding:
    before_slash, slash, prefix = value.partition("/")
    start = as_address(before_slash.strip())
    if not slash or start is None:
        if _may_be_quoted(value):
            return input_values.MALFORMED_RANGE.about(value.place, value=value)
        return input_values.NOT_A_RANGE.about(value.place)
    example = f"{start}/{24 if start.version == 4 else 64}"
    if not prefix.strip():
        return input_values.RANGE_WITHOUT_PREFIX.about(value.place, start=start, example=example)
    return input_values.RANGE_WITH_BAD_PREFIX.about(
        value.place, start=start, longest=start.max_prefixlen, example=example
    )


def network(value: InputText) -> Network:
    """Parse a range that machines, pods or services can be in."""
    parsed = source_range(value)
    if parsed.num_addresses == 1:
        raise ParseError(input_values.RANGE_OF_ONE_ADDRESS.about(value.place, address=parsed.network_address))
    if int(parsed.network_address) == 0:
        raise ParseError(input_values.UNUSABLE_RANGE.about(value.place, network=parsed))
    return parsed


def span(value: InputText) -> Span:
    """Parse a range, one IP address, or `first-last`."""
    ends = re.split(r"\s*[-\u2013]\s*", value)
    if len(ends) == 1:
        try:
            cidr = source_range(value)
        except ParseError as error:
            raise ParseError(error.finding) from None  # without its usable value, which is no Span
        return Span(cidr[0], cidr[-1])
    first, last = as_address(ends[0]), as_address(ends[-1])
    if len(ends) > 2 or first is None or last is None or first.version != last.version or int(first) > int(last):
        raise ParseError(input_values.NOT_A_SPAN.about(value.place))
    return Span(first, last)


# MACs


def mac(value: InputText) -> str:
    """Parse a MAC in any usual notation, and return it in lower case with colons."""
    if value.number is not None:
        return _mac_from_number(value)
    groups = re.split(r"[:\-. ]", value.lower())
    if len(groups) == 6 and all(groups):
        groups = [group.zfill(2) for group in groups]
    digits = "".join(groups)
    if re.fullmatch("[0-9a-f]{12}", digits):
        return ":".join(digits[start : start + 2] for start in range(0, 12, 2))
    if _may_be_quoted(value):
        raise ParseError(input_values.MALFORMED_MAC.about(value.place, value=value))
    raise ParseError(input_values.NOT_A_MAC.about(value.place))


def _mac_from_number(value: InputText) -> str:
    """Recover a MAC such as 52:54:00:12:34:56, which YAML 1.1 reads as a number in base 60."""
    number = value.number
    # No other spelling of a MAC gives a number in this range.
    if not isinstance(number, int) or not 8**11 <= number < 100 * 60**5:
        raise ParseError(input_values.MAC_READ_AS_NUMBER.about(value.place))
    pairs = [number // 60**5] + [number // 60**power % 60 for power in range(4, -1, -1)]
    return ":".join(f"{pair:02}" for pair in pairs)


# Names and URLs


def name(value: InputText) -> str:
    """Parse a node's name loosely. `checks/nodes.py` applies the strict rules, so that its error can name the node."""
    cleaned = value.lower().removesuffix(".")
    if not re.fullmatch(r"[\w.-]{1,253}", cleaned):
        raise ParseError(input_values.NOT_A_HOST_NAME.about(value.place))
    return cleaned


def is_domain(value: str) -> bool:
    """Return True for a valid DNS name in lower case, without a final dot."""
    return len(value) <= MAX_DNS_NAME and all(DNS_LABEL.fullmatch(label) for label in value.split("."))


def domain(value: InputText) -> str:
    """Parse a DNS name."""
    cleaned = value.lower().removesuffix(".")
    if not is_domain(cleaned):
        raise ParseError(input_values.NOT_A_DNS_NAME.about(value.place))
    return cleaned


def record_name(value: InputText) -> str:
    """Parse a DNS name that may also be a wildcard, or have underscores."""
    cleaned = value.lower().removesuffix(".")
    if not is_domain(re.sub(r"^\*\.|_", "x", cleaned)):
        raise ParseError(input_values.NOT_A_RECORD_NAME.about(value.place))
    return cleaned


def host(value: InputText) -> str:
    """Parse an IP address or a DNS name."""
    parsed = as_address(value.strip("[]"))
    if parsed is not None:
        return str(parsed)
    if re.fullmatch(r"[\d.]+", value):  # this was meant as an IP address, so report it as a wrong one
        return str(address(value))
    return domain(value)


class ApiAddress(str):
    """The host of a platform's API. It remembers whether it was written with a port, or as a URL."""

    port: int | None = None
    is_url = False


def api_address(value: InputText) -> ApiAddress:
    """Parse a host, or its URL as a browser shows it."""
    if not re.search("[:/]", value):
        return ApiAddress(host(value))
    parts = split_api_address(value)
    if not parts:
        raise ParseError(input_values.NOT_AN_API_ADDRESS.about(value.place))
    host_part, port = parts
    parsed = ApiAddress(host(text(host_part, value.place)))
    parsed.port = port
    parsed.is_url = "://" in value
    return parsed


def server(value: InputText) -> Server:
    """Parse the host and port of a URL or an image reference. Any user and password in it are dropped here."""
    scheme, __, rest = value.rpartition("://")
    try:
        parts = urlsplit("//" + rest.rpartition("@")[2])
        port = parts.port or (80 if scheme.lower() == "http" else 443)
    except ValueError:
        raise ParseError(input_values.NOT_A_SERVER.about(value.place)) from None
    hostname = (parts.hostname or "").removesuffix(".")
    if not is_domain(hostname.replace("_", "x")) and not as_address(hostname):
        raise ParseError(input_values.NOT_A_SERVER.about(value.place))
    return Server(hostname, port)


def url(value: InputText) -> str:
    """Parse the base URL of an API, which has no login, query or fragment."""
    if not re.fullmatch(r"https?://[^\s@?#]+", value):
        raise ParseError(input_values.NOT_A_URL.about(value.place))
    server(value)  # it checks the host and the port
    return value.rstrip("/")


def cni(value: InputText) -> str:
    """Parse the name of a CNI, and return the catalogue's spelling of it."""
    if not re.fullmatch(r"[A-Za-z][\w.-]{0,39}", value, re.ASCII):
        raise ParseError(input_values.NOT_A_CNI.about(value.place))
    return catalogue_name(str(value))


# Numbers and ports


def integer(lowest: int, highest: int) -> Callable[[InputText], int]:
    """Return a parser for a whole number within bounds. It also accepts `/24`, and a spreadsheet's `24.0`."""

    def parse(value: InputText) -> int:
        match = re.fullmatch(r"/?(\d{1,10})(\.0+)?", value, re.ASCII)
        if not match or not lowest <= int(match[1]) <= highest:
            raise ParseError(input_values.NOT_AN_INTEGER.about(value.place, lowest=lowest, highest=highest))
        return int(match[1])

    return parse


def port_span(value: InputText) -> tuple[int, int]:
    """Parse one port or `first-last`, and return the first and the last port."""
    parse_port = integer(1, 65535)
    try:
        ends = [parse_port(text(end, value.place)) for end in re.split(" *[-:\u2013] *", value, maxsplit=1)]
    except ParseError:
        raise ParseError(input_values.NOT_A_PORT.about(value.place)) from None
    if ends[0] > ends[-1]:
        raise ParseError(input_values.PORTS_REVERSED.about(value.place))
    return ends[0], ends[-1]


def protocol(value: InputText) -> str:
    """Parse an IP protocol's name or number, or the word `any`."""
    if value.isdecimal():
        return protocol_name(integer(1, 254)(value))
    return one_of([*NUMBERS, "any"], {})(value)


def version(value: InputText) -> tuple[int, int]:
    """Parse a version, and return its major and minor number."""
    match = re.fullmatch(r"v?(\d{1,3})\.(\d{1,3})([.+-][\w.+-]*)?", value.lower(), re.ASCII)
    if not match:
        raise ParseError(input_values.NOT_A_VERSION.about(value.place))
    if value.number is not None and match[2] in ("1", "2", "3", "4"):  # the number 4.2 may have been written 4.20
        raise ParseError(input_values.VERSION_READ_AS_NUMBER.about(value.place, version=value))
    return int(match[1]), int(match[2])


# Other values


def boolean(value: InputText) -> bool:
    """Parse true or false, in any spelling that Ansible accepts."""
    try:
        return bool(convert_bool.boolean(value))
    except TypeError:
        raise ParseError(input_values.NOT_A_BOOLEAN.about(value.place)) from None


def one_of(choices: Iterable[str], aliases: Mapping[str, str]) -> Callable[[InputText], str]:
    """Return a parser for one of several words. Letter case, hyphens, underscores and spaces do not matter."""
    allowed = tuple(choices)
    by_letters = {_letters(choice): choice for choice in allowed}
    by_letters.update({_letters(alias): choice for alias, choice in aliases.items()})

    def parse(value: InputText) -> str:
        found = by_letters.get(_letters(value))
        if found:
            return found
        close = suggestion(value, allowed)
        if close:
            raise ParseError(input_values.MISSPELT_CHOICE.about(value.place, choices=allowed, suggestion=close))
        raise ParseError(input_values.NOT_A_CHOICE.about(value.place, choices=allowed))

    return parse


def _letters(word: str) -> str:
    return word.lower().replace("-", "").replace("_", "").replace(" ", "")


def matching(pattern: str, check: Check) -> Callable[[InputText], str]:
    """Return a parser that accepts text which matches a pattern, and reports `check` for any other."""

    def parse(value: InputText) -> str:
        if not re.fullmatch(pattern, value, re.ASCII):
            raise ParseError(check.about(value.place))
        return str(value)

    return parse


def line(value: InputText) -> str:
    """Parse one line of free text."""
    if not value.isprintable() or len(value) > MAX_LINE:
        raise ParseError(input_values.NOT_ONE_LINE.about(value.place, limit=MAX_LINE))
    return str(value)


def certificates(value: InputText) -> str | None:
    """Return only the certificates in a text, because people paste a private key beside them."""
    found = re.findall(r"-----BEGIN CERTIFICATE-----[\w+/=\s]*-----END CERTIFICATE-----", value)
    return "\n".join(found) or None


def sysctl_value(value: InputText) -> str:
    """Parse the value of a sysctl. True and false become 1 and 0, which is all that the kernel knows."""
    if not re.fullmatch(r"[\w ,./:|%+=-]{1,255}", value, re.ASCII):
        raise ParseError(input_values.NOT_A_SYSCTL_VALUE.about(value.place))
    if re.fullmatch(r"\d{1,3}(,\d{3})+", value):
        raise ParseError(input_values.SYSCTL_WITH_COMMAS.about(value.place), usable=str(value))
    return {"true": "1", "false": "0"}.get(value.lower(), str(value))
