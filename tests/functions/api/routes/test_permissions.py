"""Every route, tried by every kind of caller. The table is written out, and not read from them."""

import re

import pytest

from functions.api.app import ROUTES
from shared.storage.content.feeds import Subscription
from shared.storage.readers import passwords
from tests.support.community import community
from tests.support.scene import FEED_SECRET, OWNERS_WORD, PASSWORD, Scene

IN, SIGN_IN, FORBIDDEN, NOT_FOUND = "admitted", 401, 403, 404
CALLERS = "stranger", "public stranger", "feed token", "other reader", "administrator", "owner"
# fmt: off
#           stranger  in public  feed token  other      admin      owner
ANYONE    = IN,       IN,        IN,         IN,        IN,        IN
NEWS      = SIGN_IN,  IN,        SIGN_IN,    IN,        IN,        IN
NEWS_FEED = SIGN_IN,  IN,        IN,         IN,        IN,        IN
OWN_FEED  = SIGN_IN,  SIGN_IN,   IN,         IN,        IN,        IN
READERS   = SIGN_IN,  SIGN_IN,   SIGN_IN,    IN,        IN,        IN
OWNER     = SIGN_IN,  SIGN_IN,   SIGN_IN,    NOT_FOUND, NOT_FOUND, IN
ADMINS    = SIGN_IN,  SIGN_IN,   SIGN_IN,    FORBIDDEN, IN,        FORBIDDEN
NOBODY    = (NOT_FOUND,) * 6
# fmt: on

STARS = '[{"title": "Ferry", "alternate": [{"href": "https://example.org/ferry"}]}]'
OPML = '<opml><outline xmlUrl="https://example.org/listed"/></opml>'
EVENTS = {"events": [{"id": "1", "article": "<article>", "kind": "open"}]}
LINK = {"url": "https://example.org/link", "title": "A link"}
NEWCOMER = {"name": "<new_name>", "password": PASSWORD}

# A request that should succeed for whoever is admitted. <kind> is filled in by Scene.
API = {
    "GET /articles": (NEWS,),
    "GET /articles/<article>": (NEWS,),
    "GET /articles/<article>/related": (NEWS,),
    "PUT /articles/<article>/vote": (READERS, {"value": -1}),
    "DELETE /articles/<article>/vote": (READERS,),
    "POST /articles": (READERS, LINK),
    "GET /changes": (NEWS,),
    "GET /categories": (NEWS,),
    "GET /feeds": (NEWS,),
    "GET /search?q=comet": (NEWS,),
    "GET /insight": (NEWS,),
    "POST /predict": (NEWS, {"title": "Comet"}),
    "POST /events": (READERS, EVENTS),
    "POST /register": (ANYONE, NEWCOMER | {"invitation": "<invitation_code>"}),
    "GET /me": (READERS,),
    "DELETE /me": (READERS,),
    "GET /me/export": (READERS,),
    "GET /me/tokens": (READERS,),
    "POST /me/tokens": (READERS, {}),
    "DELETE /me/tokens/<token>": (OWNER,),
    "GET /me/for-you": (READERS,),
    "GET /me/starters": (READERS,),
    "GET /me/bookmarks": (READERS,),
    "GET /me/unread": (READERS,),
    "POST /me/read": (READERS, {}),
    "GET /me/history": (READERS,),
    "GET /me/interests": (READERS,),
    "PUT /me/interests": (READERS, {"topics": ["space"]}),
    "DELETE /me/interests/<concept>": (OWNER,),
    "GET /me/digest": (READERS,),
    "PUT /me/digest": (READERS, {"address": "<mail_address>"}),
    "DELETE /me/digest": (READERS,),
    "GET /me/mutes": (READERS,),
    "PUT /me/mutes": (READERS, {"words": ["oven"]}),
    "GET /me/queries": (READERS,),
    "POST /me/queries": (READERS, {"q": "oven"}),
    "GET /me/queries/<query>": (OWNER,),
    "DELETE /me/queries/<query>": (READERS,),  # safe to retry, so it finds nothing amiss
    "GET /feeds/articles.<format>": (NEWS_FEED,),
    "GET /feeds/search.<format>?q=comet": (NEWS_FEED,),
    "GET /feeds/for-you.<format>": (OWN_FEED,),
    "GET /feeds/bookmarks.<format>": (OWN_FEED,),
    "PATCH /admin/articles/<article>": (ADMINS, {"breaking": True}),
    "GET /admin/hidden": (ADMINS,),
    "GET /admin/categories": (ADMINS,),
    "POST /admin/categories/rename": (ADMINS, {"old": "space", "new": "space"}),
    "GET /admin/jobs": (ADMINS,),
    "GET /admin/feeds": (ADMINS,),
    "POST /admin/feeds": (ADMINS, {"url": "https://example.org/added"}),
    "PATCH /admin/feeds/<feed>": (ADMINS, {"paused": True}),
    "POST /admin/feeds/<feed>/retry": (ADMINS,),
    "DELETE /admin/feeds/<feed>": (ADMINS,),
    "GET /admin/webhooks": (ADMINS,),
    "POST /admin/webhooks": (ADMINS, {"url": "https://example.org/hook"}),
    "GET /admin/webhooks/<webhook>": (ADMINS,),
    "POST /admin/webhooks/<webhook>/test": (ADMINS,),
    "DELETE /admin/webhooks/<webhook>": (ADMINS,),
    "GET /admin/opml": (ADMINS,),
    "POST /admin/opml": (ADMINS, {"opml": OPML}),
    "GET /admin/readers": (ADMINS,),
    "PATCH /admin/readers/<bystander>": (ADMINS, {"banned": True}),
    "POST /admin/readers/<bystander>/reset": (ADMINS,),
    "GET /admin/readers/<bystander>/reset": (ADMINS,),
    "DELETE /admin/readers/<bystander>/reset": (ADMINS,),
    "GET /admin/invitations": (ADMINS,),
    "POST /admin/invitations": (ADMINS, {}),
    "DELETE /admin/invitations/<invitation>": (ADMINS,),
    "GET /health": (ANYONE,),
    "GET /openapi.json": (ANYONE,),
}
PAGES = {
    "GET /": (NEWS,),
    "GET /articles/<article>": (NEWS,),
    "POST /articles/<article>": (READERS, {"kind": "dislike"}),
    "GET /articles/<article>/why": (NEWS,),
    "GET /search?q=comet": (NEWS,),
    "GET /insight": (NEWS,),
    "GET /saved/import": (READERS,),
    "POST /saved/import": (READERS, {"stars": STARS}),
    "GET /submit": (READERS,),
    "POST /submit": (READERS, LINK),
    "GET /robots.txt": (ANYONE,),
    "GET /draft": (NEWS,),
    "POST /draft": (NEWS, {"title": "Comet"}),
    "GET /subscribe": (NEWS,),
    "POST /subscribe": (READERS,),
    "GET /for-you": (READERS,),
    "POST /for-you": (READERS, {"subjects": "comets"}),
    "GET /saved": (READERS,),
    "GET /dismissed": (READERS,),
    "GET /feeds": (NEWS,),
    "POST /read": (READERS, {"which": "all", "order": "m8gIAA"}),
    "POST /read/undo": (READERS, {"undo": "m8gIAA"}),
    "GET /history": (READERS,),
    "GET /searches": (READERS,),
    "POST /searches": (READERS, {"q": "oven"}),
    "GET /searches/<query>": (OWNER,),
    "POST /searches/<query>": (READERS,),
    "GET /interests": (READERS,),
    "POST /interests": (READERS, {"topics": "space"}),
    "POST /interests/concepts/<concept>": (OWNER,),
    "POST /interests/mutes/sources": (READERS, {"source": "baking.example"}),
    "POST /interests/mutes/feeds/<feed>": (READERS,),
    "GET /icons/<feed>/<version>": (NEWS,),
    "GET /account": (READERS,),
    "POST /account": (READERS, {"label": "Phone"}),
    "POST /account/apps": (READERS, {"label": "Phone"}),
    "POST /account/password": (READERS, {"current": PASSWORD, "password": PASSWORD * 2}),
    "POST /account/tokens/<token>": (OWNER,),
    "POST /account/erase": (READERS, {"name": "<own_name>"}),
    "GET /digest": (READERS,),
    "POST /digest": (READERS, {"address": "<mail_address>"}),
    "POST /digest/forget": (READERS,),
    "GET /digest/confirm?code=<digest_code>": (ANYONE,),
    "POST /digest/confirm?code=<digest_code>": (ANYONE,),
    "GET /digest/unsubscribe?code=<digest_code>": (ANYONE,),
    "POST /digest/unsubscribe?code=<digest_code>": (ANYONE,),
    "GET /sign-in": (ANYONE,),
    "POST /sign-in": (ANYONE, {"name": "<bystander_name>", "password": PASSWORD}),
    "POST /sign-out": (ANYONE,),
    "GET /manifest.webmanifest": (ANYONE,),
    "POST /layout": (ANYONE, {"compact": "true"}),
    "POST /pictures": (ANYONE, {"shown": "false"}),
    "GET /register?invitation=<invitation_code>": (ANYONE,),
    "POST /register?invitation=<invitation_code>": (ANYONE, NEWCOMER),
    "GET /reset?code=<reset_code>": (ANYONE,),
    "POST /reset?code=<reset_code>": (ANYONE, {"password": PASSWORD}),
    "GET /admin": (ADMINS,),
    "GET /admin/articles": (ADMINS,),
    "GET /admin/articles/<article>": (ADMINS,),
    "GET /admin/categories?name=space": (ADMINS,),
    "POST /admin/categories?name=space": (ADMINS, {"name": "space"}),
    "POST /admin/articles/<article>": (ADMINS, {"breaking": "true"}),
    "GET /admin/jobs": (ADMINS,),
    "GET /admin/feeds": (ADMINS,),
    "POST /admin/feeds": (ADMINS, {"url": "https://example.org/added"}),
    "GET /admin/feeds/<feed>": (ADMINS,),
    "POST /admin/feeds/<feed>": (ADMINS, {"action": "pause"}),
    "POST /admin/opml": (ADMINS, {"opml": OPML}),
    "GET /admin/webhooks": (ADMINS,),
    "POST /admin/webhooks": (ADMINS, {"url": "https://example.org/hook"}),
    "GET /admin/webhooks/<webhook>": (ADMINS,),
    "POST /admin/webhooks/<webhook>/test": (ADMINS,),
    "POST /admin/webhooks/<webhook>/remove": (ADMINS,),
    "POST /admin/starter": (ADMINS,),
    "GET /admin/readers": (ADMINS,),
    "POST /admin/readers": (ADMINS, {"note": "The night desk"}),
    "GET /admin/readers/<bystander>": (ADMINS,),
    "POST /admin/readers/<bystander>": (ADMINS, {"banned": "true"}),
    "POST /admin/readers/<bystander>/reset": (ADMINS,),
    "POST /admin/readers/<bystander>/reset/withdraw": (ADMINS,),
    "POST /admin/invitations/<invitation>": (ADMINS,),
    "GET /docs": (ANYONE,),
    "GET /docs/reference.css": (ANYONE,),
    "GET /static/<version>/<asset>": (ANYONE,),
    "GET /<nowhere>": (NOBODY,),
}
APP_API = {
    "GET /token": (READERS,),
    "GET /user-info": (READERS,),
    "GET /subscription/list": (READERS,),
    "GET /tag/list": (READERS,),
    "GET /unread-count": (READERS,),
    "GET /stream/items/ids": (READERS,),
    "GET /stream/items/contents?i=1": (READERS,),
    "POST /stream/items/contents": (READERS, {"i": "1"}),
    "GET /stream/contents": (READERS,),
    "GET /stream/contents/<stream>": (READERS,),
    "POST /edit-tag": (READERS, {"i": "2", "a": "user/-/state/com.google/starred"}),
    "POST /mark-all-as-read": (READERS, {"s": "<stream>"}),
    "POST /subscription/quickadd": (ADMINS, {"quickadd": "https://example.org/added"}),
    "POST /subscription/edit": (ADMINS, {"ac": "unsubscribe", "s": "feed/<feed>"}),
    "POST /subscription/import": (ADMINS, OPML),
    "POST /rename-tag": (ADMINS, {"s": "user/-/label/space", "dest": "user/-/label/space"}),
    "POST /disable-tag": (ADMINS, {"s": "user/-/label/empty"}),
}
APPS = {line.replace(" /", " /reader/api/0/"): row for line, row in APP_API.items()} | {
    "GET /reader/atom/<stream>": (READERS,),
    "GET /reader/icons/<feed>/<version>?key=<icon_key>": (READERS,),
    "POST /accounts/ClientLogin": (READERS, {"Email": "<own_name>", "Passwd": "<own_token>"}),
}
TABLE = {line.replace(" /", " /api/v1/"): row for line, row in API.items()} | PAGES | APPS


@pytest.fixture(scope="module", params=["private", "public"])
def site(request, tmp_path_factory):
    is_public = request.param == "public"
    with community(tmp_path_factory.mktemp("site"), public=is_public) as site:
        site.is_public = is_public
        site.store.readers.add("standing administrator", 0, admin=True)
        site.store.feeds.add([Subscription(f"https://example.org/?{FEED_SECRET}", "space")])
        yield site


@pytest.fixture
def scene(site, monkeypatch):
    monkeypatch.setattr(passwords, "_COST", (2, 1, 1))  # hundreds of readers are made
    return Scene(site)


def outcome(response):
    if re.match(r"/sign-in($|\?back=)", response.headers.get("Location", "")):
        return SIGN_IN
    return IN if response.status < 400 else response.status


def test_the_table_has_every_route():
    listed = [re.sub("<.*?>", "*", line.partition("?")[0]) for line in TABLE]
    served = [re.sub("{.*?}", "*", f"{route.method} {route.path}") for route in ROUTES]
    assert sorted(listed) == sorted(served)


@pytest.mark.parametrize("line", TABLE)
def test_a_route_admits_whom_it_should_and_shows_nobody_what_is_anothers(site, scene, line):
    outcomes, body = (*TABLE[line], {})[:2]
    expected = dict(zip(CALLERS, outcomes, strict=True))
    if site.is_public:
        expected["stranger"] = expected["public stranger"]
        if outcomes is NEWS and not line.split()[1].startswith("/api/"):
            expected["feed token"] = IN  # as any stranger: a page ignores an unknown cookie
    del expected["public stranger"]
    if outcomes is ANYONE and line.split()[1].startswith("/api/"):
        expected["feed token"] = 400  # ?token= is an unknown parameter there
    owned = scene.owned()

    # Apps' routes ignore a session. ClientLogin has its credentials in the form.
    if not line.startswith("GET") and "ClientLogin" not in line:
        for caller in ("administrator", "owner"):
            forged = outcome(scene.request(line, body, caller, forged=True)())
            assert forged == (SIGN_IN if line in APPS else FORBIDDEN)

    for caller, wanted in expected.items():
        assert scene.owned() == owned, f"before the {caller}'s turn"
        response = scene.request(line, body, caller)()

        assert outcome(response) == wanted, (caller, response.data[:300])
        assert caller == "owner" or OWNERS_WORD not in response.data.decode(), caller
        assert caller == "administrator" or FEED_SECRET not in response.data.decode(), caller
