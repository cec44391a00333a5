"""Servers on loopback that keep what they are sent: HTTP requests, and mail."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes
    status: int

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Use it in a `with`. `answer` takes a request's path and body, and gives a status."""

    def __init__(self):
        self.requests, self.headers, self.content = [], {}, lambda path: b"ok"
        self.answer = lambda path, body: 200
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, content = owner.answer(self.path, body), owner.content(self.path)
                headers = {name.lower(): value for name, value in self.headers.items()}
                owner.requests.append(Received(self.path, headers, body, status))
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in {"Content-Length": len(content), **owner.headers}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_PUT = do_POST  # noqa: N815

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        host, self.port = self._server.server_address
        assert host == "127.0.0.1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/hook"):
        return f"http://127.0.0.1:{self.port}{path}"

    @property
    def accepted(self):
        return [request for request in self.requests if request.status < 300]

    def titles(self, path="/hook"):
        return [request.json["data"]["title"] for request in self.accepted if request.path == path]


class Mailbox:
    def __init__(self):
        self.messages, self.raw, self.recipients, self.refusal = [], [], [], None

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return self.refusal or "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.raw.append(envelope.content)
        self.recipients += envelope.rcpt_tos
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@contextmanager
def mail_server(**options):
    """aiosmtpd. Yields its Mailbox, which has the server's `port` and `url`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    mailbox = Mailbox()
    controller = Controller(mailbox, hostname="127.0.0.1", port=port, **options)
    controller.start()
    try:
        assert [bound.getsockname()[0] for bound in controller.server.sockets] == ["127.0.0.1"]
        mailbox.port, mailbox.url = port, f"smtp://127.0.0.1:{port}"
        yield mailbox
    finally:
        controller.stop()
