"""The API function behind LocalStack's own router and CORS rules, run without its containers."""

import gzip
import importlib
import json
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock
from urllib.parse import urlsplit

import pytest
from cfnlint.decode import cfn_yaml
from rolo import Router
from rolo.dispatcher import handler_dispatcher
from werkzeug import Request
from werkzeug.test import Client

from functions.api.app import create_app
from functions.api.http.calls import Site
from functions.api.http.gateway import gateway_handler
from infra.emulators import expected_function_url
from shared.services.accounts.auth import Accounts
from tests.functions.api.pages.visitor import PASSWORD

pytestmark = pytest.mark.usefixtures("quick_hashing")

COMPOSE = Path(__file__).parents[2] / "localstack" / "compose.yaml"
# They start containers, and need LocalStack's whole runtime.
UNUSED = [
    "localstack.aws.protocol.serializer",
    "localstack.services.lambda_.invocation.lambda_models",
    "localstack.services.lambda_.invocation.lambda_service",
    "localstack.services.lambda_.invocation.models",
]
ADDRESS = expected_function_url(
    SimpleNamespace(name="newsvane", region="us-east-1", emulator_url="http://127.0.0.1:4566")
)


@pytest.fixture(scope="module")
def localstack():
    given = cfn_yaml.load(str(COMPOSE))["services"]["localstack"]["environment"]
    # Without these two, importing it looks for Docker's bridge on the network.
    given = {**given, "OVERRIDE_IN_DOCKER": "0", "DOCKER_BRIDGE_IP": "127.0.0.1"}
    sys.modules.update({name: mock.MagicMock() for name in UNUSED})
    with mock.patch.dict("os.environ", given):
        urls = importlib.import_module("localstack.services.lambda_.urlrouter")
        cors = runpy.run_path(Path(urls.__file__).parents[2] / "aws" / "handlers" / "cors.py")
    return SimpleNamespace(urls=urls, allows=cors["CorsEnforcer"].is_cors_origin_allowed)


@pytest.fixture
def visit(localstack, store, settings, clock, monkeypatch):
    site = Site(store, settings.model_copy(update={"base_url": ADDRESS}), clock)
    handler = gateway_handler(create_app(site))

    def invoke(payload, **_):
        answer = json.dumps(handler(json.loads(payload), None))
        return SimpleNamespace(is_error=False, request_id="1", payload=answer)

    arn = "arn:aws:lambda:us-east-1:000000000000:function:api"
    url = SimpleNamespace(url_id="newsvane", function_arn=arn)
    region = SimpleNamespace(functions={"api": SimpleNamespace(function_url_configs={"": url})})
    monkeypatch.setattr(localstack.urls, "lambda_stores", {"0": {"us-east-1": region}})
    router = Router(handler_dispatcher())
    localstack.urls.FunctionUrlRouter(router, SimpleNamespace(invoke=invoke)).register_routes()
    client = Client(Request.application(router.dispatch))  # it keeps cookies

    def send(method, path, **options):
        return client.open(path, base_url=ADDRESS, method=method, **options)

    return send


def test_the_sites_own_forms_pass_and_other_origins_do_not(localstack):
    assert localstack.allows({"origin": ADDRESS})
    assert localstack.allows({"referer": f"{ADDRESS}/sign-in"})
    assert localstack.allows({"origin": ADDRESS.replace("newsvane", "test-samples")})
    assert not localstack.allows({"origin": "https://elsewhere.example"})


def test_a_reader_signs_in_and_out(visit, store, clock):
    Accounts(store, clock(), is_open=True).register("Inès", PASSWORD, None)
    assert visit("GET", "/api/v1/me").status_code == 401
    form = {"name": "Inès", "password": PASSWORD}
    signed_in = visit("POST", "/sign-in", data=form, headers={"Origin": ADDRESS})
    assert signed_in.status_code == 303
    assert urlsplit(signed_in.location).netloc in ("", urlsplit(ADDRESS).netloc)
    assert visit("GET", "/api/v1/me").json["name"] == "Inès"
    assert visit("GET", "/account").mimetype == "text/html"

    visit("POST", "/sign-out", headers={"Origin": ADDRESS})
    assert visit("GET", "/api/v1/me").status_code == 401


def test_paths_queries_and_compressed_bodies_cross_intact(visit, store):
    _, token = store.readers.add("ada", 0)
    reader = {"Authorization": f"Bearer {token}"}
    assert visit("GET", "/日本”").status_code == 404
    assert visit("GET", "/api/v1/articles?limit=0", headers=reader).status_code == 400
    assert "Café &amp; 100%" in visit("GET", "/search?q=Caf%C3%A9+%26+100%25", headers=reader).text

    plain = visit("GET", "/api/v1/openapi.json")
    packed = visit("GET", "/api/v1/openapi.json", headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.data) == plain.data
    unchanged = visit(
        "GET", "/api/v1/openapi.json", headers={"If-None-Match": plain.headers["ETag"]}
    )
    assert (unchanged.status_code, unchanged.data) == (304, b"")
