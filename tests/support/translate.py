"""Loads a platform's rules into nftables on a lab host, so that real packets can test them."""


def enforce(host, accepted, device=""):
    """Drop all incoming traffic but `accepted`, which holds (source range, protocol, ports).

    The protocol and the ports may be None. With `device`, only that NIC is filtered.
    """
    lines = ["iif lo accept", "ct state established,related accept", "icmpv6 type { 135, 136 } accept"]
    if device:
        lines.append(f"iifname != {device} accept")
    for source, protocol, ports in accepted:
        match = ""
        if ports:
            match = f"{protocol} dport {ports.replace(':', '-')}"
        elif protocol:
            match = f"meta l4proto {protocol}"
        lines.append(f"{'ip6' if ':' in source else 'ip'} saddr {source} {match} accept")
    body = "\n".join(["type filter hook input priority 0; policy drop;", *lines])
    host.install("nftables")
    host.run("nft", "-f", "-", input=f"table inet platform {{\nchain in_vm{device} {{\n{body}\n}}\n}}\n")
