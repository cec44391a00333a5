import re
import subprocess

import lxml.html
import pytest
import schemathesis
import urllib3

from functions.api.app import ROUTES
from functions.api.http.routing import API_ROOT
from tests.support.community import community


@pytest.fixture
def document(stranger):
    return stranger.get("/openapi.json")


def operations(document):
    return {
        (method.upper(), path): operation
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def reference_page(client):
    response = urllib3.request("GET", f"{client.origin}/docs")
    assert response.status == 200
    return lxml.html.fromstring(response.data.decode())


def test_the_document_is_valid_openapi(document, stranger):
    schemathesis.openapi.from_dict(document).validate()
    assert document["openapi"] == "3.1.0"
    assert document["servers"] == [{"url": f"{stranger.origin}/api/v1"}]


def test_every_route_has_a_name_a_summary_and_an_answer(document):
    described = operations(document)

    assert {(method, API_ROOT + path) for method, path in described} == {
        (route.method, route.path) for route in ROUTES if route.path.startswith(API_ROOT)
    }
    assert len({operation["operationId"] for operation in described.values()}) == len(described)
    assert {operation["tags"][0] for operation in described.values()} == {
        tag["name"] for tag in document["tags"]
    }
    for operation in described.values():
        status, answer = next(iter(operation["responses"].items()))
        assert operation["summary"]
        assert status == "204" or answer["content"], operation["operationId"]


def test_schemas_have_names_that_a_generated_client_can_use(document):
    # Two models of one name would be told apart by their modules' paths.
    names = document["components"]["schemas"]
    assert [name for name in names if not re.fullmatch(r"[A-Za-z]+(-Input|-Output)?", name)] == []


def test_a_list_is_described_with_its_limits_and_its_errors(document):
    operation = document["paths"]["/articles"]["get"]
    schemas = {field["name"]: field["schema"] for field in operation["parameters"]}

    assert schemas["limit"] == {"type": "integer", "minimum": 1, "maximum": 100, "default": 20}
    assert schemas["sort"]["enum"] == ["hot", "predicted", "top", "new"]
    assert list(operation["responses"]) == ["200", "304", "400", "401", "410", "503"]


@pytest.mark.parametrize(
    ("path", "security"),
    [
        ("/health", []),
        ("/articles", [{"token": []}, {}]),
        ("/me", [{"token": []}]),
        ("/feeds/for-you.{format}", [{"token": []}, {"feedToken": []}]),
    ],
)
def test_the_ways_in_are_described(document, path, security):
    assert document["paths"][path]["get"]["security"] == security


def test_the_reference_shows_every_operation_and_has_no_broken_link(document, stranger):
    page = reference_page(stranger)

    assert set(page.xpath("//article/@id")) == {
        operation["operationId"] for operation in operations(document).values()
    }
    assert {link[1:] for link in page.xpath("//a/@href") if link[0] == "#"} <= set(
        page.xpath("//@id")
    )
    assert all(re.match(r"/\w", link) for link in page.xpath("//script/@src | //link/@href"))


def test_the_references_examples_are_understood(tmp_path):
    with community(tmp_path) as site:
        examples = reference_page(site.stranger).xpath("//article//pre/code/text()")
        for number, command in enumerate(examples):
            token = site.store.readers.add(f"operator {number}", 0, admin=True)[1]
            shell = f"API={site.stranger.origin}/api/v1 TOKEN={token} ID={site.articles[0].id}"
            options = "--noproxy '*' -s -o /dev/null -w '%{http_code}'"
            done = subprocess.run(
                ["sh", "-c", f"{shell}; {command} {options}"], capture_output=True
            )
            # The id, the invitation and the feed token are not real ones, but nothing is malformed.
            assert re.fullmatch(b"20[014]|40[134]", done.stdout), command
    assert len(examples) > 40
