"""`newsvane demo`: runs every job on sample feeds, and serves the result."""

from newsvane import DEFAULT_PORT
from newsvane.commands.serve import Port


def demo(port: Port = DEFAULT_PORT) -> None:
    """Watch it learn from fictional feeds and readers, offline, then read the site it makes."""
    from newsvane.demo.show import show

    show(port)
