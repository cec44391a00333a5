"""The HTTP API hands over a request's path already decoded."""

import pytest

from functions.api.http.calls import Site
from tests.support.gateway import Gateway


@pytest.mark.parametrize("path", ["/日本", "/articles/1”", "/api/v1/articles/é", "/%73ign-in"])
def test_an_odd_path_is_not_found(store, settings, clock, path):
    _, token = store.readers.add("ada", clock())
    assert Gateway(Site(store, settings, clock)).request(token, "GET", path)["statusCode"] == 404
