"""No request gets a server error, or an answer that the OpenAPI document does not allow.

FUZZ_EXAMPLES=500 makes a longer run.
"""

import json
import os
from itertools import count
from urllib.parse import quote, urlencode

import pytest
import requests
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from functions.api.app import ROUTES
from functions.api.http.routing import API_ROOT
from functions.api.reference.examples import example
from tests.support.community import community
from tests.support.cursors import from_cursor, to_cursor
from tests.support.reading import events, report, send

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 12))
OPERATIONS = [
    (route.method, route.path.removeprefix(API_ROOT))
    for route in ROUTES
    if route.path.startswith(API_ROOT)
]
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
# What generators seldom or never make.
AWKWARD_TEXTS = [
    "\ud800",
    "a\0b",
    " ",
    "\ufffe",
    "#",
    "é" * 1500,
    "9" * 5000,
    "-1",
    "0001-01-01T00:00+23:59",
    "9999-12-31T23:59-23:59",
]
AWKWARD_NUMBERS = [10**400, -(10**19), 1e308, float("nan"), float("inf")]

_numbers = count()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with community(tmp_path_factory.mktemp("site")) as site:
        site.store.readers.add("other administrator", 0, admin=True)
        site.document = site.stranger.get("/openapi.json")
        site.schema = schemathesis.openapi.from_dict(site.document)
        yield site


@pytest.fixture
def caller(site):
    """An administrator, with something of their own behind each kind of path."""
    number = next(_numbers)
    token = site.store.readers.add(f"fuzzer {number}", 0, admin=True)[1]
    client, article = site.stranger.with_token(token), site.articles[number % 20].id
    feed = {"url": f"https://example.org/{number}.xml"}
    client.headers = {"Authorization": f"Bearer {token}"}
    client.ids = {
        "articles": article,
        "feeds": send(client, "POST", "/admin/feeds", feed, 201)["feed"]["id"],
        "invitations": send(client, "POST", "/admin/invitations", {}, 201)["id"],
        "queries": send(client, "POST", "/me/queries", {"q": "comet"}, 201)["id"],
        "readers": site.store.readers.add(f"bystander {number}", 0)[0].id,
        "tokens": send(client, "POST", "/me/tokens", {}, 201)["id"],
    }
    # The fuzzer is about to make up addresses, and none may be looked up.
    assert site.hosts_asked[-1] == "example.org"
    done = [{"id": kind, "article": article, "kind": kind} for kind in ("open", "bookmark")]
    send(client, "POST", "/events", {"events": done})
    return client


def real_id(caller, path):
    return caller.ids.get(path.partition("/{id}")[0].rpartition("/")[2], "none")


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_generated_requests_get_documented_answers(site, caller, method, path):
    operation = site.schema[path][method]
    takes_input = any([*operation.iter_parameters(), *operation.body])
    modes = list(GenerationMode) if takes_input else [GenerationMode.POSITIVE]
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes)

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(cases, st.booleans())
    def check(case, keeps_made_up_id):
        if "{id}" in path and not keeps_made_up_id:
            case.path_parameters = {"id": real_id(caller, path)}
        for guessed in ("token", "cursor")[: 1 if keeps_made_up_id else 2]:
            (case.query or {}).pop(guessed, None)  # or nothing would get past them
        site.clock.advance(1)  # within the limit on writes
        base_url = site.stranger.origin + API_ROOT
        case.call_and_validate(base_url, session, caller.headers, CHECKS)

    with requests.Session() as session:
        session.trust_env = False
        check()


def with_one_value_replaced(value, replacement):
    members = dict(enumerate(value)) if isinstance(value, list) else value
    if not isinstance(members, dict):
        yield replacement
        return
    for key, member in members.items():
        for changed in with_one_value_replaced(member, replacement):
            copy = value.copy()
            copy[key] = changed
            yield copy


def awkward_requests(document, method, path, known_id):
    """The document's own example, with each parameter and field made awkward in turn."""
    operation, definitions = (
        document["paths"][path][method.lower()],
        document["components"]["schemas"],
    )
    taken = operation.get("requestBody", {}).get("content", {}).get("application/json")
    body = taken and example("", taken["schema"], definitions, whole=True)
    in_query = [
        field["name"] for field in operation.get("parameters", ()) if field["in"] == "query"
    ]
    address = path.format(id=known_id, format="atom")
    for text in AWKWARD_TEXTS:
        if "{id}" in path:
            yield path.format(id=quote(text, errors="surrogatepass")), body
        for name in in_query:
            yield f"{address}?{urlencode({'q': 'comet', name: text}, errors='surrogatepass')}", body
    for value in AWKWARD_TEXTS + AWKWARD_NUMBERS if body else ():
        for changed in with_one_value_replaced(body, value):
            yield address, changed


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_awkward_values_get_documented_answers(site, caller, method, path):
    documented = site.document["paths"][path][method.lower()]["responses"].keys() - {"503"}
    for address, body in awkward_requests(site.document, method, path, real_id(caller, path)):
        site.clock.advance(1)
        sent = body and json.dumps(body).replace("ARTICLE", caller.ids["articles"])
        response = caller.request(method, address, body=sent)
        assert str(response.status) in documented, (address[:200], sent and sent[:200])


@pytest.mark.parametrize(
    "path",
    [
        "/articles?sort=hot",
        "/articles?sort=new",
        "/search?q=comet",
        "/search?q=comet&sort=new",
        "/me/for-you?",
        "/me/bookmarks?",
        "/me/history?",
    ],
)
def test_a_cursor_that_was_tampered_with_is_no_server_error(site, caller, path):
    report(caller, events("open", *site.articles[:3]) + events("bookmark", *site.articles[:3]))
    place = from_cursor(send(caller, "GET", f"{path}&limit=1")["next_cursor"])

    for value in ["", "a\0b", "../x", "é" * 70, -1, 0, 2**31, 2**64 - 1, float("nan"), None, []]:
        for changed in with_one_value_replaced(place, value):
            response = caller.request("GET", f"{path}&cursor={to_cursor(changed)}")
            assert response.status in (200, 400, 410), changed
