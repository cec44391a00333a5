from itertools import count
from urllib.parse import urlencode, urlsplit

from msgspec.structs import replace

from functions.api.http.allowance import Allowance
from functions.api.http.calls import Site
from shared.storage.content.icons import Icon
from shared.storage.readers.accounts import id_of
from shared.storage.readers.credentials import Kind, digest
from tests.support.gateway import Gateway

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def sign_in(site, name, password, **more):
    form = urlencode({"Email": name, "Passwd": password, **more})
    return site.send("POST", "/accounts/ClientLogin", body=form)


def test_only_the_named_readers_own_api_token_signs_in(site, store, clock):
    token, other = site.app.token, site.sign_up("bo").token
    assert sign_in(site, " ADA", f"{token}\n", output="json").json()["Auth"] == token
    assert site.app.decoded(site.app.get("user-info"))["userName"] == "ada"

    issued = [store.credentials.issue(id_of("ada"), k, clock()) for k in (Kind.FEED, Kind.SESSION)]
    for wrong in (other, *issued, "a long walk home", ""):
        refused = sign_in(site, "ada", wrong)
        assert refused.status == 401
        assert b"API token" in refused.data


def test_wrong_tokens_are_limited_and_right_ones_are_not(site, clock):
    assert {sign_in(site, "ada", site.app.token).status for _ in range(12)} == {200}
    assert [sign_in(site, "ada", "guess").status for _ in range(11)] == [401] * 10 + [429]
    assert site.app.get("tag/list").status == 200
    clock.advance(15 * 60)
    assert sign_in(site, "ada", site.app.token).status == 200


def test_an_app_needs_no_allowance_and_ends_with_its_token(site, store, settings, clock):
    picture, sky = Icon("image/png", PNG), store.feeds.get(site.sky.id)
    store.icons.save(sky.id, picture)
    store.feeds.save_state(sky, replace(sky.state, icon=picture.hash))
    app = site.app
    app.sync(clock())
    [icon] = (urlsplit(feed.icon_url) for feed in app.feeds.values() if feed.icon_url)
    assert app.token not in icon.query
    assert site.send("GET", f"{icon.path}?{icon.query}").data == PNG

    gateway = Gateway(Site(store, settings, clock), Allowance(store, 0, 1, count().__next__))
    key = icon.query.removeprefix("key=")
    header = {"authorization": f"GoogleLogin auth={app.token}"}
    answers = [
        gateway.request("", "POST", "/accounts/ClientLogin", Email="ada", Passwd=app.token),
        gateway.request("", "GET", "/reader/api/0/subscription/list", headers=header),
        gateway.request("", "GET", icon.path, key=key),
        gateway.request("", "GET", icon.path),
    ]
    assert [answer["statusCode"] for answer in answers] == [200, 200, 200, 429]
    assert gateway.request(key, "GET", "/api/v1/me")["statusCode"] == 401

    store.credentials.revoke(id_of("ada"), digest(app.token))
    assert site.send("GET", f"{icon.path}?{icon.query}").status == 401
    assert app.get("tag/list").headers["X-Reader-Google-Bad-Token"] == "true"
