"""A reader's digest, and the pages that its mail links to.

Mail scanners follow links, so confirming and unsubscribing each take a POST.
"""

from functools import cache
from zoneinfo import available_timezones

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import parameter, redirect, render
from functions.api.routes import me_digest as api
from shared.services.notifications import digests

routes = page_routes()


class DigestForm(api.DigestChoices):
    address: str = ""
    searches: bool = False  # an unticked box is not sent
    resend: bool = False


class Link(BaseModel):
    code: str = ""


@routes.add("GET", "/digest", Access.READER)
def digest(call: Call, **context: object) -> Response:
    saved, hours = api.get_digest(call), {hour: f"{hour:02d}:00" for hour in range(24)}
    zones = {zone: zone.replace("_", " ") for zone in (*_zones(), saved.time_zone)}
    return render(call, "digest.html", digest=saved, hours=hours, zones=zones, **context)


@routes.add("POST", "/digest", Access.READER)
@on_error_show(digest)
def save(call: Call, form: DigestForm) -> Response:
    saved = api.set_digest(call, api.DigestIn(**dict(form)))
    return redirect(call, "/digest", done="saved" if saved.confirmed else "asked")


@routes.add("POST", "/digest/forget", Access.READER)
def forget(call: Call) -> Response:
    api.delete_digest(call)
    return redirect(call, "/digest", done="forgotten")


@routes.add("GET", "/digest/confirm", Access.ANYONE)
def ask_to_confirm(call: Call, query: Link) -> Response:
    if parameter(call, "done"):
        return render(call, "digest_link.html", step="confirmed")
    waiting = digests.awaiting_confirmation(call.site.store, query.code, call.now)
    return render(call, "digest_link.html", step="confirm", address=waiting.subscription.address)


@routes.add("POST", "/digest/confirm", Access.ANYONE)
def confirm(call: Call, query: Link) -> Response:
    digests.confirm(call.site.store, query.code, call.now)
    return redirect(call, "/digest/confirm", done="confirmed")


@routes.add("GET", "/digest/unsubscribe", Access.ANYONE)
def ask_to_unsubscribe(call: Call) -> Response:
    return render(call, "digest_link.html", step="unsubscribe")


@routes.add("POST", "/digest/unsubscribe", Access.ANYONE)
def unsubscribe(call: Call, query: Link) -> Response:
    """Also what a mail client's own button calls. RFC 8058 forbids a redirect."""
    digests.unsubscribe(call.site.store, query.code)
    return render(call, "digest_link.html", step="unsubscribed")


@cache
def _zones() -> list[str]:
    places = (zone for zone in available_timezones() if "/" in zone and "Etc/" not in zone)
    return ["UTC", *sorted(places)]
