"""Makes a loopback server pass for the public site news.example. The page is model-written."""

import socket
from contextlib import contextmanager
from unittest import mock

from shared.net import fetching

LINK, TITLE = "http://news.example/comet", "A comet returns & dazzles"
_SENTENCE = "Through a telescope the comet shows a long tail as its orbit nears the lunar eclipse. "
PAGE = f"""<!doctype html><html><head><meta charset="utf-8">
<title>A comet returns &amp; dazzles | The Example</title>
<meta property="og:title" content="A comet returns &amp; dazzles">
<meta property="og:image" content="/comet.jpg">
<meta name="description" content="It was last seen in 1911.">
</head><body><nav><a href="/">Home</a></nav><article><p>{_SENTENCE * 6}</p></article></body></html>
"""
_PUBLIC = "93.184.216.34"  # only ever checked, and never connected to


@contextmanager
def public_web(server):
    """Any other name resolves to 127.0.0.1, and every fetch connects to the server."""

    def look_up(host, port, *arguments, **options):
        address = _PUBLIC if host.removeprefix("www.") == "news.example" else "127.0.0.1"
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, int(port)))]

    def connect(addresses, port, deadline):
        return socket.create_connection(("127.0.0.1", server.port))

    server.serve("/comet", PAGE, headers={"Content-Type": "text/html"})
    with (
        mock.patch.object(socket, "getaddrinfo", look_up),
        mock.patch.object(fetching, "_connect", connect),
    ):
        yield
