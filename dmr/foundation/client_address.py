"""Finds a client's address without believing a header that the client could have written."""

import ipaddress
from collections.abc import Callable

from dmr.foundation.settings import Settings

_FORWARDED_FOR = "X-Forwarded-For"


def find_client_address(settings: Settings, get_header: Callable[[str], str | None]) -> str | None:
    """None when no proxy is trusted. An IPv6 client is known by its /64, which it can roam at will."""
    header = _FORWARDED_FOR if settings.trusted_proxies else settings.address_header
    hops = (get_header(header) or "").split(",") if header else []
    try:
        # Each proxy appends on the right, so only that end can be believed.
        hop = hops[-(settings.trusted_proxies or 1) if header == _FORWARDED_FOR else 0]
        address = ipaddress.ip_address(hop.strip())
    except (IndexError, ValueError):
        return None
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    return str(address)
