"""How long the leases last that we ask a DHCP server to give."""

LEASE_SECONDS = 30 * 24 * 3600  # for a node, which must not lose its address while it waits hours for Ignition
POOL_LEASE_SECONDS = 12 * 3600  # for any other client, from `dhcp.pool`
