"""`newsvane serve`: the whole site on this machine."""

from typing import Annotated

import typer

from newsvane import DEFAULT_HOST, DEFAULT_PORT
from newsvane.terminal import tell
from shared.core.times import system_clock

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
Host = Annotated[
    str, typer.Option(help="The IP address to listen on. Beyond loopback, everyone must sign in.")
]


def serve(host: Host = DEFAULT_HOST, port: Port = DEFAULT_PORT) -> None:
    """Serve the site and the API, and run the jobs on their schedules, until stopped."""
    from newsvane import server
    from newsvane.home import home_settings, remember_address
    from shared.services.accounts.auth import Accounts, invitation_link
    from shared.storage.jobs.restores import ClosedError
    from shared.storage.store import open_store

    settings = home_settings(served_here=True)
    store = open_store(settings)

    def announce(url: str) -> None:
        remember_address(settings, url)
        tell(f"Serving on {url} (Ctrl+C stops it)")
        if store.restores.unfinished():
            tell(str(ClosedError()))
        elif code := Accounts(store, system_clock()).invite_first_admin():
            link = invitation_link(settings.base_url or url, code)
            tell(f"There is no administrator yet. This link works once, to become one:\n  {link}")

    server.serve(store, settings, port, announce, host)
