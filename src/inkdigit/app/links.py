"""The links that open the app."""

from ipaddress import ip_address
from urllib.parse import urlencode

import ifaddr

_EVERY_ADDRESS = ("0.0.0.0", "::", "")


def hosts(listening_on: str) -> list[str]:
    """That host and, if it stands for every address, those by which a network reaches us."""
    if listening_on not in _EVERY_ADDRESS:
        return [listening_on]
    six = ":" in listening_on
    own = (
        ip_address(entry.ip if isinstance(entry.ip, str) else entry.ip[0])
        for adapter in ifaddr.get_adapters()
        for entry in adapter.ips
        if entry.is_IPv6 == six
    )
    return [
        listening_on,
        *(str(each) for each in own if not (each.is_loopback or each.is_link_local)),
    ]


def with_token(url: str, token: str) -> str:
    return f"{url}/?{urlencode({'token': token})}"
