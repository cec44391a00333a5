"""The OpenAPI document's own prose: all that does not come from a route or a model."""

from http import HTTPStatus
from typing import NamedTuple

from functions.api.http import Access
from functions.api.http.access import WRITES_PER_MINUTE
from functions.api.http.bridge import MAX_BODY_BYTES

INTRODUCTION = """\
Read, search and vote on a community's news, ranked the moment it arrives.

Send `Authorization: Bearer TOKEN`. Tokens come from your account page, or from \
`newsvane readers add NAME`. Bodies are JSON, times are UTC in ISO 8601, and text is plain unless \
a field says that it is HTML. An empty parameter counts as left out, and a JSON route refuses \
one that it does not know.

A list gives `items` and `next_cursor`. Pass that back as `cursor`, with the same other \
parameters, until it is null; that of `/changes` never is. Every GET has an `ETag`: send it as \
`If-None-Match` to get 304 while nothing has changed."""


class Tag(NamedTuple):
    name: str
    description: str
    paths: str  # a regex for the start of a path; a route gets the last tag that matches


TAGS = (
    Tag("Articles", "Lists, search, single articles, votes, links and changes.", "/"),
    Tag("Insight", "What the community's votes have taught the ranking.", "/predict|/insight"),
    Tag("Reading", "What a reader has read, and what is picked for them.", "/events|/me/"),
    Tag("Interests", "A reader's say in their own lists.", "/me/(interests|mutes|queries)"),
    Tag(
        "Output feeds",
        "Any list or search as Atom or JSON Feed. Feed readers cannot send headers, so these also"
        " take a feed token in the address, as `?token=`. It opens these routes and no others.",
        "/feeds/",
    ),
    Tag("Account", "A reader's account, tokens and data.", "/register|/me(/tokens|/export|$)"),
    Tag("Moderation", "Articles, categories and jobs, for administrators.", "/admin/"),
    Tag("Subscriptions", "The feeds that the site reads.", "/admin/(feeds|opml)"),
    Tag("Readers", "Who has an account, and who is invited.", "/admin/(readers|invitations)"),
    Tag("Service", "The server itself.", "/health|/openapi"),
)

AUDIENCES = {
    Access.ANYONE: "Anyone",
    Access.VISITOR: "Readers, or anyone on a public site",
    Access.FEED: "Readers, or anyone on a public site",
    Access.READER: "Readers",
    Access.OWN_FEED: "Readers",
    Access.ADMIN: "Administrators",
}

ERRORS = {
    HTTPStatus.BAD_REQUEST: "A parameter, cursor or body is wrong.",
    HTTPStatus.UNAUTHORIZED: "The token is missing, unknown or revoked.",
    HTTPStatus.FORBIDDEN: "The caller may not do this, or sent a cookie without its CSRF token.",
    HTTPStatus.NOT_FOUND: "What the request names does not exist.",
    HTTPStatus.CONFLICT: (
        "The name or address is taken, the link's article is hidden, or another request changed the"
        " same thing."
    ),
    HTTPStatus.GONE: "The cursor has expired. Start again from the first page.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: f"The body has more than {MAX_BODY_BYTES // 2**20} MB.",
    HTTPStatus.TOO_MANY_REQUESTS: (
        f"Too many attempts, or over {WRITES_PER_MINUTE} writes in a minute. See `Retry-After`."
    ),
    HTTPStatus.SERVICE_UNAVAILABLE: "The store did not answer. Retry.",
}

SECURITY_SCHEMES = {
    "token": {
        "type": "http",
        "scheme": "bearer",
        "description": "An API token, which acts as its reader until it is revoked.",
    },
    "feedToken": {
        "type": "apiKey",
        "in": "query",
        "name": "token",
        "description": "A feed token, which only reads output feeds.",
    },
}
