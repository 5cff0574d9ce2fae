"""Checks on one value of the input. The subject is its place: the file, line and key.

A value is quoted only if it is shaped like an address, since anything else could be a misplaced secret.
"""

from __future__ import annotations

from ..findings import Check, CheckClass

# The form of a value

_SEE_THE_DOCS = "Write it as docs/description.md shows."
NOT_A_SINGLE_VALUE = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} must be a single value.",
    _SEE_THE_DOCS,
)
NOT_A_MAPPING = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} must be a mapping of keys to values.",
    _SEE_THE_DOCS,
)
LIST_TOO_LONG = Check(
    "input.limit",
    CheckClass.ERROR,
    "The list at {subjects} has over {limit:,} items.",
    "List fewer items.",
)
TEMPLATE = Check(
    "input.template",
    CheckClass.ERROR,
    "The value at {subjects} is an unrendered template.",
    "Render the template first, or write the value itself.",
)
PLACEHOLDER = Check(
    "input.placeholder",
    CheckClass.ERROR,
    "The value at {subjects} still holds a <placeholder>.",
    "Write the real value.",
)
ENCRYPTED = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is encrypted, and no Vault secret of this run opens it.",
    "Pass its password, with --ask-vault-pass, --vault-password-file or --vault-id.",
)

# IP addresses and ranges

_WRITE_AN_ADDRESS = "Write an IP address such as 192.0.2.10, without leading zeros."
NOT_AN_ADDRESS = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not an IP address.",
    _WRITE_AN_ADDRESS,
)
MALFORMED_ADDRESS = Check(
    "input.value",
    CheckClass.ERROR,
    "The value {value} at {subjects} is not an IP address.",
    _WRITE_AN_ADDRESS,
)
ADDRESS_READ_AS_NUMBER = Check(
    "input.value",
    CheckClass.ERROR,
    "YAML read the IP address at {subjects} as a number.",
    "Put the IP address in quotes.",
)
ADDRESS_WITH_REMARK = Check(
    "input.value",
    CheckClass.ADVICE,
    "A remark follows the IP address at {subjects}, and was left out.",
    "Start the remark with `#`.",
)
NOT_A_RANGE = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not an address range.",
    "Write a range such as 192.0.2.0/24.",
)
MALFORMED_RANGE = Check(
    "input.value",
    CheckClass.ERROR,
    "The value {value} at {subjects} is not an address range.",
    "Write a range such as 192.0.2.0/24.",
)
RANGE_WITHOUT_PREFIX = Check(
    "input.value",
    CheckClass.ERROR,
    "The range {start}/ at {subjects} has no prefix length after its slash.",
    "Add the prefix length, as in {example}.",
)
RANGE_WITH_BAD_PREFIX = Check(
    "input.value",
    CheckClass.ERROR,
    "What follows the slash of {start}/ at {subjects} is no netmask, and no prefix length from 0 to {longest}.",
    "Write the range as in {example}.",
)
RANGE_WITH_HOST_BITS = Check(
    "network.host_bits",
    CheckClass.ERROR,
    "The range {value} at {subjects} has host bits set: it is an IP address in the range, and not its start.",
    "Write {network}.",
)
RANGE_OF_ONE_ADDRESS = Check(
    "input.value",
    CheckClass.ERROR,
    "The value {address} at {subjects} is one IP address, and not a range.",
    "Add the prefix length, such as /24.",
)
UNUSABLE_RANGE = Check(
    "input.value",
    CheckClass.ERROR,
    "The range {network} at {subjects} is not usable.",
    "Give the real range.",
)
NOT_A_SPAN = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a first and a last IP address, in order.",
    "Write it as in 192.0.2.200-192.0.2.250.",
)

# MACs

_WRITE_A_MAC = "Write six pairs of digits, such as 52:54:00:12:34:56."
NOT_A_MAC = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a MAC address.",
    _WRITE_A_MAC,
)
MALFORMED_MAC = Check(
    "input.value",
    CheckClass.ERROR,
    "The value {value} at {subjects} is not a MAC address.",
    _WRITE_A_MAC,
)
MAC_READ_AS_NUMBER = Check(
    "input.value",
    CheckClass.ERROR,
    "YAML read the MAC at {subjects} as a number, and its digits are lost.",
    "Put the MAC in quotes.",
)

# Names and URLs

NOT_A_HOST_NAME = Check(
    "input.name",
    CheckClass.ERROR,
    "The value at {subjects} is not a host name.",
    "Use letters, digits and hyphens.",
)
NOT_A_DNS_NAME = Check(
    "input.name",
    CheckClass.ERROR,
    "The value at {subjects} is not a valid DNS name.",
    "Use letters, digits and inner hyphens, and at most 63 of them between dots.",
)
NOT_A_RECORD_NAME = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a valid name for a DNS record.",
    "Write a name such as registry.example.com.",
)
NOT_AN_API_ADDRESS = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is neither a host nor an https URL.",
    "Write a URL such as https://pve.example.com:8006/, and put any password in day0_credentials.",
)
NOT_A_SERVER = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a URL or a host.",
    "Write a URL such as http://proxy.example.com:3128.",
)
NOT_A_URL = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a plain http or https URL.",
    "Write a URL such as https://host:8443, and put any password in day0_credentials.",
)
NOT_AN_INTERFACE = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not the name of a network interface.",
    "Write a name of at most 15 characters, such as eth0.",
)
NOT_A_BOOT_FILE = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not the name or URL of a boot file.",
    "Write a file name or URL of at most 127 characters, without spaces.",
)
NOT_A_BOOT_URL = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a URL for HTTP boot.",
    "Write a URL of at most 127 characters that starts with http:// or https://.",
)
NOT_A_VIEW = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not the name of a BIND view.",
    "Use letters, digits, dots and hyphens.",
)
NOT_A_CNI = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not the name of a CNI.",
    "Write a name such as ovn-kubernetes.",
)
NOT_A_PLATFORM = Check(
    "input.value",
    CheckClass.ERROR,
    "The key under {subjects} is not the name of a platform.",
    "Write a platform such as `none`.",
)
NOT_AN_INFRA_ID = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not an id from the OpenShift installer.",
    "Write the installer's id, such as ocp-x7k2p.",
)
NOT_A_CLUSTER_ID = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a cluster id.",
    "Write the id that the Assisted Installer shows for the cluster.",
)

# Numbers and ports

NOT_AN_INTEGER = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a whole number from {lowest} to {highest}.",
    "Write a number in that range.",
)
NOT_A_PORT = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a port from 1 to 65535, or a range of ports.",
    'Write a port such as 80, a range such as "80-90", or a list such as "80,443".',
)
PORTS_REVERSED = Check(
    "input.value",
    CheckClass.ERROR,
    "The first port at {subjects} is above the last.",
    "Swap the two ports.",
)
AMBIGUOUS_PORTS = Check(
    "input.port_range",
    CheckClass.ERROR,
    "The list of two numbers at {subjects} can mean two ports, or the range between them.",
    'Write "{low},{high}" for the two ports, or "{low}-{high}" for the range.',
)
NOT_A_VERSION = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a version.",
    'Write a version such as "4.18".',
)
VERSION_READ_AS_NUMBER = Check(
    "input.value",
    CheckClass.ERROR,
    "YAML read the version at {subjects} as a number, so it may have been {version} or {version}0.",
    'Put the version in quotes: "{version}0" or "{version}".',
)

# Other values

NOT_A_BOOLEAN = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not true or false.",
    "Write true or false.",
)
NOT_A_CHOICE = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not one of {choices:all}.",
    "Choose one of those values.",
)
MISSPELT_CHOICE = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not one of {choices:all}.",
    "Write `{suggestion}`, if that is what you meant.",
)
NOT_ONE_LINE = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} must be one line of at most {limit:,} characters.",
    "Shorten the value.",
)
NOT_A_SYSCTL_NAME = Check(
    "input.value",
    CheckClass.ERROR,
    "The key at {subjects} is not the name of a sysctl.",
    "Write a name with dots, such as vm.swappiness.",
)
NOT_A_SYSCTL_VALUE = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not a sysctl value.",
    "Write the value on one line, as `sysctl` prints it.",
)
SYSCTL_WITH_COMMAS = Check(
    "input.value",
    CheckClass.ADVICE,
    "The kernel reads the value at {subjects} as a list, and not as one number.",
    "If the value is one number, leave out the commas.",
)
