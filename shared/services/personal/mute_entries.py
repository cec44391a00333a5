"""Reads the sources that a reader types to mute. What would mute nothing or too much is refused."""

import re
from collections.abc import Callable, Collection

from shared.core.errors import InvalidInputError

_SITE = re.compile(
    r"(?:https?://)?(?:\*?\.|www\.)?(?P<host>[\w-]+(?:\.[\w-]+)+)\.?(?::\d+)?(?P<path>[/?#]\S*)?"
)
# An address here names one of many publishers, and whoever types it does not mean them all.
_SHARED_SITE = re.compile(
    r"(?:^|\.)(?:youtube\.com|youtu\.be|vimeo\.com|twitch\.tv|reddit\.com|medium\.com|github\.com"
    r"|x\.com|twitter\.com|bsky\.app|facebook\.com|instagram\.com|soundcloud\.com|dev\.to)$"
)
_PUBLISHER_PATH = re.compile(r"/(?:[@~]|(?:channel|users?|profile|authors?|[cru])/)")


def sources_meant(typed: str, listed: Callable[[], Collection[str]]) -> list[str]:
    """The sources on one line, as articles name them. `listed` gives those now in the lists."""
    name = " ".join(typed.casefold().split())
    sites = [_SITE.fullmatch(part) for part in name.split()]
    if all(sites):
        return [_host(site) for site in sites if site]
    # An article without a link has its feed's title for a source.
    if name in (known := listed()):
        return [name]
    alike = sorted(source for source in known if name.replace(" ", "") in source.split("."))
    example = alike[0] if alike else "example.com"
    raise InvalidInputError(f"No source is named {typed.strip()}. Type its site, like {example}.")


def _host(site: re.Match[str]) -> str:
    path = (site["path"] or "").rstrip("/*")
    if path and (_SHARED_SITE.search(site["host"]) or _PUBLISHER_PATH.match(path)):
        raise InvalidInputError(
            f"Only a whole site can be muted. To mute all of {site['host']}, type just that."
        )
    return site["host"]
