"""The ways in which a feed's server can misbehave."""

import gzip
import time

from tests.support.feed_server import posts, rss

MEGABYTE = b" " * 2**20


def misbehave(server, *, patience):
    """Each address, and what its feed's error must say. Slow ones go on for `patience` seconds."""

    def stall(request):
        time.sleep(patience)

    def drip(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n<rss>")
        for _ in range(patience * 10):
            request.wfile.write(b" ")
            time.sleep(0.1)

    def flood(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n<rss>")
        for _ in range(50):
            request.wfile.write(MEGABYTE)

    packed = gzip.compress(MEGABYTE * 50, 1)
    return {
        server.route("/stall", stall): "did not arrive",
        server.route("/drip", drip): "did not arrive",
        server.route("/flood", flood): "larger than",
        server.serve("/packed", packed, headers={"Content-Encoding": "gzip"}): "larger than",
        server.redirect("/loop", "/loop"): "redirects more than",
        server.serve("/busy", status=429, headers={"Retry-After": "3600"}): "429",
        server.serve("/broken", status=500): "500",
    }


def behave(server, *, feeds, words=10):
    """Addresses of small feeds and one of 10,000 entries, and how many articles they hold."""
    text = "<p>" + "Owls hoot. " * (words // 2) + "</p>"
    numbers = [range(10_000), *(range(n * 10_000, n * 10_000 + 20) for n in range(1, feeds + 1))]
    urls = [
        server.serve(f"/{n}", rss(*posts(ids, description=text))) for n, ids in enumerate(numbers)
    ]
    return urls, sum(map(len, numbers))
