"""Tells visitors apart by their IP address, also behind a reverse proxy."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address


def visitor_of(peer: str, forwarded_for: str, proxies: Sequence[IPv4Network | IPv6Network]) -> str:
    """The nearest address that is not a trusted proxy's. Any before it could be made up."""
    for hop in (peer, *reversed(forwarded_for.split(","))):
        try:
            address = ip_address(hop.strip())
        except ValueError:
            break
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        if not any(address in proxy for proxy in proxies):
            # One IPv6 subscriber has a whole /64 to choose from.
            is_v6 = isinstance(address, IPv6Address)
            return str(IPv6Network((int(address), 64), strict=False) if is_v6 else address)
    return peer
