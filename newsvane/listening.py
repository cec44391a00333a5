"""The local HTTP server: waitress, arranged so that no crowd keeps readers out."""

import errno
from operator import attrgetter
from typing import Any

from waitress.server import TcpWSGIServer
from waitress.task import ThreadedTaskDispatcher

from functions.api.app import create_app
from functions.api.http.bridge import MAX_BODY_BYTES
from functions.api.http.calls import Site
from newsvane import DEFAULT_HOST
from shared.core.errors import InvalidInputError

_THREADS = 8
# Hashing a password takes a core and 32 MB for a quarter of a second.
_PASSWORD_THREADS = 2
_PASSWORD_PATHS = {"/sign-in", "/register", "/reset", "/account/password", "/api/v1/register"}
# Under the 1,024 files that a process may usually open.
_MAX_CONNECTIONS = 500
_MAX_IDLE_CONNECTIONS = 100


class _TwoQueues(ThreadedTaskDispatcher):
    """Requests that hash a password wait for threads of their own, and so only for each other."""

    def __init__(self) -> None:
        super().__init__()
        self._passwords = ThreadedTaskDispatcher()

    def start(self) -> None:
        self.set_thread_count(_THREADS)
        self._passwords.set_thread_count(_PASSWORD_THREADS)

    def add_task(self, task: Any) -> None:
        request = task.requests[0]
        if not request.error and request.command == "POST" and request.path in _PASSWORD_PATHS:
            self._passwords.add_task(task)
        else:
            super().add_task(task)

    def shutdown(self, cancel_pending: bool = True, timeout: int = 5) -> bool:
        self._passwords.shutdown(cancel_pending, timeout)
        return super().shutdown(cancel_pending, timeout)


class _Server(TcpWSGIServer):
    def maintenance(self, now: int) -> None:
        """Also closes the connections that have been idle longest, to leave room for new ones."""
        super().maintenance(now)
        channels: Any = self.active_channels  # a dict, though waitress's stubs say otherwise
        idle = [channel for channel in channels.values() if not channel.requests]
        for channel in sorted(idle, key=attrgetter("last_activity"))[:-_MAX_IDLE_CONNECTIONS]:
            channel.will_close = True


def listen(site: Site, port: int, host: str = DEFAULT_HOST) -> TcpWSGIServer:
    queues = _TwoQueues()
    try:
        server = _Server(
            create_app(site),
            dispatcher=queues,
            host=host,
            port=port,
            ident="",
            connection_limit=_MAX_CONNECTIONS,
            cleanup_interval=1,
            asyncore_use_poll=True,  # select() fails on file descriptors past 1,023
            # Keep X-Forwarded-*, or visitors through a proxy would pass for the local user.
            clear_untrusted_proxy_headers=False,
            # Above the API's own limit, so that most oversized bodies get its clearer error.
            max_request_body_size=4 * MAX_BODY_BYTES,
        )
    except OSError as error:
        option = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        raise InvalidInputError(
            f"Cannot listen on port {port} of {host}: {error.strerror}. "
            f"Choose another with {option}."
        ) from None
    queues.start()
    return server
