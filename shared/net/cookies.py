"""Cookies for the length of one fetch. Some servers redirect until they get theirs back."""

from typing import TYPE_CHECKING

from urllib3 import HTTPResponse
from urllib3.util import Url

if TYPE_CHECKING:
    from http.cookiejar import CookieJar
    from urllib.request import Request


class Cookies:
    def __init__(self) -> None:
        self._jar: CookieJar | None = None

    def take(self, url: Url, reply: HTTPResponse) -> None:
        if "set-cookie" in reply.headers:
            from http.cookiejar import CookieJar  # imported late, as few fetches need it

            self._jar = self._jar or CookieJar()
            self._jar.extract_cookies(reply, _request(url))  # type: ignore[arg-type]

    def header(self, url: Url) -> dict[str, str]:
        if not self._jar:
            return {}
        self._jar.add_cookie_header(request := _request(url))
        return dict(request.header_items())


def _request(url: Url) -> "Request":
    """The form in which a jar takes an address. It is never sent."""
    from urllib.request import Request

    return Request(url._replace(auth=None).url)
