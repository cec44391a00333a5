"""A feed server on loopback that answers as each test tells it to."""

import threading
from contextlib import suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def rss(*items, title="Valley Notes"):
    """A feed of items, each a dict from an RSS element's name to its text."""
    rendered = "".join(
        "<item>" + "".join(f"<{k}>{escape(v)}</{k}>" for k, v in item.items()) + "</item>"
        for item in items
    )
    return f'<rss version="2.0"><channel><title>{escape(title)}</title>{rendered}</channel></rss>'


def posts(numbers, **fields):
    """Items with a title and a link of their own."""
    return [{"title": f"Post {n}", "link": f"https://example.org/{n}", **fields} for n in numbers]


class FeedServer:
    """Use it in a `with`. `requests` holds the path and headers of each request so far."""

    def __init__(self, tls=None):
        self.requests = []
        self._routes = {}
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                owner.requests.append((self.path, self.headers))
                respond = owner._routes.get(self.path, lambda request: request.send_error(404))
                with suppress(ConnectionError):
                    respond(self)

            def log_message(self, *arguments):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self._server = Server(("127.0.0.1", 0), Handler)
        host, self.port = self._server.server_address
        assert host == "127.0.0.1"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def url(self, path):
        return f"http://127.0.0.1:{self.port}{path}"

    @property
    def paths(self):
        return [path for path, _ in self.requests]

    def redirect(self, path, location, status=301):
        return self.serve(path, status=status, headers={"Location": location})

    def serve(self, path, body="", *, status=200, headers=None):
        """Sets a path's answer, which is a 304 if a validator matches. Returns the address."""
        content = body.encode() if isinstance(body, str) else body
        headers = headers or {}
        validators = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

        def respond(request):
            fresh = any(
                name in headers and request.headers[asked] == headers[name]
                for name, asked in validators.items()
            )
            request.send_response(304 if fresh else status)
            if not fresh:
                for name, value in {"Content-Length": len(content), **headers}.items():
                    request.send_header(name, value)
            request.end_headers()
            request.wfile.write(b"" if fresh else content)

        return self.route(path, respond)

    def route(self, path, respond):
        """Hands each request, a BaseHTTPRequestHandler, to a function. Returns the address."""
        self._routes[path] = respond
        return self.url(path)
