"""Renders templates, and builds links and redirects between pages."""

import re
import secrets
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from urllib.parse import parse_qsl, quote, urlencode

from functions.api.http import Call, Response
from functions.api.http.cookies import csrf_token, is_compact, shows_pictures
from functions.api.http.forms import form_fields
from functions.api.pages.assets import asset_path
from shared.core.errors import InvalidInputError

# Printable ASCII after one slash. Browsers take a second slash, or a backslash, to start a host.
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")


def render(call: Call, template: str, **context: object) -> Response:
    """Renders a template with `context`, plus the variables that base.html needs.

    `typed` and `problem` are a rejected form's values and error.
    """
    from functions.api.pages.templating import environment  # which imports this module

    form_id = secrets.token_hex(16)
    given = {
        "reader": call.reader,
        "csrf": csrf_token(call),
        "form_id": form_id,
        "form_page": here(call) if call.is_safe else _page_of_form(call),
        "now": call.now,
        "root": call.site.root,
        "site_name": call.site.settings.site_name,
        "is_public": call.site.settings.public,
        "is_open": call.site.is_open,
        "path": call.request.context["path"],
        "here": here(call),
        "link": partial(link, call),
        "asset": lambda name: call.site.root + asset_path(name),
        "learned": lambda: call.site.lists.current().board.learned,
        "alone": lambda: call.is_alone,
        "shows_pictures": shows_pictures(call),
        "compact": is_compact(call),
        "done": parameter(call, "done"),
        "typed": {},
        "problem": None,
        "secret": None,
    }
    html = environment().get_template(template).render(given | context)
    response = Response(html, {"Content-Type": "text/html; charset=utf-8"})
    # Back must not show a private page after signing out, nor a form whose id has been used.
    if call.reader or form_id in html:
        response.headers["Cache-Control"] = "no-store"
    return response


def link(call: Call, path: str, /, **query: object) -> str:
    """A link to a path on this site. Empty query parameters are left out."""
    return call.site.root + with_query(path, **query)


def with_query(address: str, /, **changes: object) -> str:
    """The address with these parameters set or, if they are empty, removed."""
    if not changes:
        return address
    address, mark, fragment = address.partition("#")
    path, _, query = address.partition("?")
    given = {name: value for name, value in (dict(parse_qsl(query)) | changes).items() if value}
    return path + (f"?{urlencode(given)}" if given else "") + mark + fragment


def redirect(call: Call, path: str, /, *, cookie: str | None = None, **query: object) -> Response:
    response = Response("", {"Location": link(call, path, **query)}, HTTPStatus.SEE_OTHER)
    if cookie:
        response.headers["Set-Cookie"] = cookie
    return response


def here(call: Call) -> str:
    """This page's own path and query, to come back to."""
    context = call.request.context
    path = quote(context["path"], encoding="latin-1")  # WSGI decodes the path as Latin-1
    return f"{path}?{context['query']}" if context["query"] else path


def parameter(call: Call, name: str) -> str:
    given = call.request.query_params
    return given.get(name, "") if given else ""


def own_path(given: object) -> str:
    """Where a visitor asked to return to, or the front page if that could be another site."""
    return given if isinstance(given, str) and _OWN_PATH.fullmatch(given) else "/"


def _page_of_form(call: Call) -> str:
    with suppress(InvalidInputError):
        return own_path(form_fields(call.request).get("form_page"))
    return "/"
