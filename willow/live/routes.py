from dataclasses import dataclass

from willow.registry import Registry


@dataclass(frozen=True)
class Route:
    """Serves /live/<name>/<id>."""

    name: str
    # The dotted path of a `willow.live.listener.Peer`, which is imported only once the listener opens.
    peer: str


routes: Registry[Route] = Registry("route")
