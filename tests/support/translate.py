"""Loads a platform's rules into nftables on a lab host, so that real packets can test them."""


def enforce(host, accepted, device=""):
    """`accepted` holds (source range, protocol, ports); the last two may be None. `device` limits it to one NIC."""
    lines = ["iif lo accept", "ct state established,related accept", "icmpv6 type { 135, 136 } accept"]
    lines += [f"iifname != {device} accept"] if device else []
    for source, protocol, ports in accepted:
        match = (
            f"{protocol} dport {ports.replace(':', '-')}" if ports else f"meta l4proto {protocol}" if protocol else ""
        )
        lines.append(f"{'ip6' if ':' in source else 'ip'} saddr {source} {match} accept")
    body = "\n".join(["type filter hook input priority 0; policy drop;", *lines])
    host.install("nftables")
    host.run("nft", "-f", "-", input=f"table inet platform {{\nchain in_vm{device} {{\n{body}\n}}\n}}\n")
