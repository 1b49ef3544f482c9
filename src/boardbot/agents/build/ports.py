"""The free ports that services are offered, since all runs share the host's loopback."""

import errno
import random
import re
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from boardbot.tickets.policy import ServiceCommand

# Below the ports that Linux gives to outgoing connections, which could take one at any time.
_PORTS = range(20_000, 32_000)
_TRIES = 100
_CLOSED = "1"
_REFERENCE = re.compile(r"\$(?:\{(SERVICE_PORT_\d+)\}|(SERVICE_PORT_\d+)\b)")
_offered: set[int] = set()  # to this process's runs, whose services may not listen yet


@contextmanager
def offered(count: int) -> Iterator[dict[str, str]]:
    """Yield `SERVICE_PORT_1` and so on, with ports that no other run gets meanwhile."""
    ports: list[int] = []
    try:
        for _ in range(count):
            ports.append(_free_port())
            _offered.add(ports[-1])
        yield {f"SERVICE_PORT_{number}": str(port) for number, port in enumerate(ports, 1)}
    finally:
        _offered.difference_update(ports)


def filled_in(variables: Mapping[str, str], ports: Mapping[str, str]) -> dict[str, str]:
    """The variables, with each port that they name put in its place.

    One that is not offered, as during `setup`, is a closed one: its address must still parse.
    """

    def port(found: re.Match[str]) -> str:
        return ports.get(found[1] or found[2], _CLOSED)

    return {name: _REFERENCE.sub(port, text) for name, text in variables.items()}


def are_fixed(services: Sequence[ServiceCommand], variables: Mapping[str, str]) -> bool:
    """Whether a service may use a port of its own choice: it names none that was offered."""
    with_port = [re.escape(name) for name, text in variables.items() if _REFERENCE.search(text)]
    names_port = re.compile(rf"\$\{{?({'|'.join([r'SERVICE_PORT_[0-9]+', *with_port])})\b")
    return any(service.ready and not names_port.search(service.run) for service in services)


def _free_port() -> int:
    for port in random.sample(_PORTS, _TRIES):
        if port not in _offered and _is_free(port):
            return port
    raise OSError(errno.EADDRINUSE, "no free port for a service")


def _is_free(port: int) -> bool:
    both = socket.has_dualstack_ipv6()
    with socket.socket(socket.AF_INET6 if both else socket.AF_INET) as probe:
        if both:
            probe.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        try:
            probe.bind(("", port))
        except OSError:
            return False
    return True
