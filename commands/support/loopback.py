"""Tell whether an address, or a request's `Host`, can only mean this machine."""

import ipaddress
import re

_HOST_HEADER = re.compile(r"(?:\[([^]]+)\]|([^:]+))(?::[0-9]+)?")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def names_loopback(host_headers: list[str]) -> bool:
    """Another site can point its own name at 127.0.0.1, so listening there is not enough.

    Any port will do, since a tunnel may forward another.
    """
    found = _HOST_HEADER.fullmatch(host_headers[0]) if len(host_headers) == 1 else None
    return found is not None and is_loopback(found[1] or found[2])
