import base64
import gzip

import pytest
import urllib3
from apig_wsgi import make_lambda_handler

from functions.api.app import create_app
from functions.api.http.bridge import MAX_BODY_BYTES
from functions.api.http.calls import Site
from tests.support.http import problem, serving
from tests.support.samples import article

APP = "https://app.example"


def test_an_unknown_address_is_a_problem_document(stranger):
    problem(stranger.request("GET", "/nowhere"), 404)


def test_a_wrong_method_names_the_right_ones(stranger):
    response = stranger.request("POST", "/categories")
    problem(response, 405)
    assert response.headers["Allow"] == "GET, HEAD"


def test_head_answers_like_get_without_the_body(reader):
    whole, head = reader.request("GET", "/articles"), reader.request("HEAD", "/articles")
    assert (head.status, head.data) == (200, b"")
    assert head.headers["Content-Length"] == str(len(whole.data))


def test_an_oversized_body_is_refused(reader):
    response = reader.request("PUT", "/articles/any/vote", body=b" " * (MAX_BODY_BYTES + 1))
    assert "bytes" in problem(response, 413)


def test_a_failing_store_answers_503_without_its_details(reader, store, listed, clock, caplog):
    listed([article("Comet", clock())])
    store.heads.commit(store.heads.read("score"), clock(), parts={"board": b"\x63\x00"})

    detail = problem(reader.request("GET", "/articles"), 503)

    assert "a later Newsvane" not in detail
    assert "a later Newsvane" in caplog.text


def test_an_etag_saves_the_body_until_the_answer_changes(reader, listed, clock):
    [card] = listed([article("Comet", clock())])
    tag = reader.request("GET", "/articles").headers["ETag"]

    def asked_with(held):
        return reader.request("GET", "/articles", headers={"If-None-Match": held})

    for held in (tag, f"W/{tag}", f'"other", {tag}', "*"):
        response = asked_with(held)
        assert (response.status, response.data, response.headers["ETag"]) == (304, b"", tag)
    reader.vote(card.id, 1)
    assert asked_with(tag).status == 200


def test_an_etag_is_no_way_past_an_access_check(stranger):
    problem(stranger.request("GET", "/articles", headers={"If-None-Match": "*"}), 401)


@pytest.mark.parametrize(
    ("accepted", "encoding"),
    [("gzip, br", "gzip"), ("GZIP;q=0.5", "gzip"), ("gzip;q=0, br", None), ("identity", None)],
)
def test_a_large_answer_is_compressed_for_those_who_ask(stranger, accepted, encoding):
    headers = {"Accept-Encoding": accepted}
    response = stranger.request("GET", "/openapi.json", headers=headers)

    assert response.headers.get("Content-Encoding") == encoding
    assert response.headers["Vary"] == "Accept-Encoding"
    assert response.json() == stranger.get("/openapi.json")
    held = headers | {"If-None-Match": response.headers["ETag"]}
    assert stranger.request("GET", "/openapi.json", headers=held).status == 304


@pytest.mark.parametrize(("cookie", "encoding"), [({}, "gzip"), ({"Cookie": "newsvane=x"}, None)])
def test_a_page_that_may_hold_a_csrf_token_is_not_compressed(stranger, cookie, encoding):
    headers = {"Accept-Encoding": "gzip", **cookie}
    response = urllib3.request("GET", f"{stranger.origin}/docs", headers=headers)
    assert (response.status, response.headers.get("Content-Encoding")) == (200, encoding)


@pytest.mark.parametrize(
    ("allowed", "granted"),
    [((), None), (("https://other.example",), None), ((APP,), APP), (("*",), "*")],
)
def test_only_the_origins_that_are_set_may_call_from_a_script(store, settings, allowed, granted):
    with serving(Site(store, settings.model_copy(update={"cors_origins": allowed}))) as client:
        origin = {"Origin": APP}
        preflight = client.request("OPTIONS", "/articles/any/vote", headers=origin)
        denied = client.request("GET", "/articles", headers=origin)
        page = urllib3.request("GET", f"{client.origin}/docs", headers=origin)

    assert preflight.status == (204 if granted else 405)
    assert ("Authorization" in preflight.headers.get("Access-Control-Allow-Headers", "")) == bool(
        granted
    )
    assert denied.headers.get("Access-Control-Allow-Origin") == granted
    assert denied.headers.get("Vary") == ("Origin" if allowed else None)
    assert "Access-Control-Allow-Credentials" not in denied.headers
    assert "Access-Control-Allow-Origin" not in page.headers


@pytest.mark.parametrize(
    ("body", "named"), [({"baned": True}, "baned"), ({"banned": "no"}, "banned")]
)
def test_a_mistaken_change_is_refused_and_not_ignored(sign_up, body, named):
    admin = sign_up("operator", admin=True)
    response = admin.request("PATCH", f"/admin/readers/{admin.get('/me')['id']}", json=body)
    assert problem(response, 400).startswith(named)


def test_a_body_with_nothing_to_say_can_be_left_out(sign_up):
    admin = sign_up("operator", admin=True)
    assert admin.request("POST", "/admin/invitations").status == 201
    assert problem(admin.request("POST", "/predict"), 400) == "title: Field required"


def test_a_compressed_answer_passes_through_the_gateway(store, settings):
    handle = make_lambda_handler(create_app(Site(store, settings)), binary_support=True)
    event = {
        "version": "2.0",
        "rawPath": "/api/v1/openapi.json",
        "rawQueryString": "",
        "headers": {"host": "example.org", "x-forwarded-proto": "https", "accept-encoding": "gzip"},
        "requestContext": {
            "http": {"method": "GET", "sourceIp": "203.0.113.7", "protocol": "HTTP/1.1"}
        },
    }

    answer = handle(event, None)

    assert answer["isBase64Encoded"]
    assert b'"https://example.org/api/v1"' in gzip.decompress(base64.b64decode(answer["body"]))
