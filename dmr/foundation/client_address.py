"""Finds a client's address without believing a header that the client could have written."""

import ipaddress
from collections.abc import Callable

from dmr.foundation.settings import Settings

_FORWARDED_FOR = "X-Forwarded-For"


def find_client_address(settings: Settings, get_header: Callable[[str], str | None]) -> str | None:
    """The client's IP address as a trusted proxy reports it. None if no proxy is trusted or it gave no address.

    For IPv6 it is the /64 network, because one client can use any address in its /64 and so would escape a rate limit.
    """
    header = _FORWARDED_FOR if settings.trusted_proxies else settings.address_header
    hops = (get_header(header) or "").split(",") if header else []
    try:
        # A client can send any X-Forwarded-For, and each proxy appends the address that it saw. So behind two proxies,
        # in "forged, client, proxy" the second from the right is the client.
        hop = hops[-(settings.trusted_proxies or 1) if header == _FORWARDED_FOR else 0]
        address = ipaddress.ip_address(hop.strip())
    except (IndexError, ValueError):
        return None
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    return str(address)
