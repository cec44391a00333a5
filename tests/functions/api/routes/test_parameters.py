import pytest

from functions.api.app import ROUTES
from functions.api.http import API_ROOT
from tests.support.http import problem


def test_every_json_route_refuses_an_unknown_parameter_by_name(sign_up):
    admin = sign_up("admin", admin=True)
    for route in ROUTES:
        path = route.path.removeprefix(API_ROOT)
        if path != route.path and not route.media_types:
            response = admin.request(
                route.method, f"{path.replace('{', '').replace('}', '')}?since=1"
            )
            assert "since" in problem(response, 400), route.path


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/articles?limt=5&sort=new", "Unknown parameter: limt. This route takes "),
        ("/me?a=1&b=2", "Unknown parameters: a, b. This route takes none."),
        ("/openapi.json?v=2", "Unknown parameter: v."),
    ],
)
def test_the_refusal_says_what_is_taken(reader, path, said):
    assert problem(reader.request("GET", path), 400).startswith(said)


def test_an_output_feed_ignores_what_a_feed_reader_adds(reader):
    assert reader.request("GET", "/feeds/articles.atom?_=123").status == 200
