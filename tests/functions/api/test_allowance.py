"""What visitors without an account can cost on AWS."""

from itertools import count

import pytest
from protego import Protego

from functions.api.http.allowance import Allowance
from functions.api.http.calls import Site
from shared.core.errors import StorageError
from shared.core.prices import GIGABYTE_SECOND
from shared.core.times import HOUR
from tests.support.gateway import Gateway

BUDGET, GIGABYTES = 20, 10
# Every request takes a second, which outweighs the rest of its price.
REQUESTS_AN_HOUR = BUDGET / 730 / (GIGABYTE_SECOND * GIGABYTES)


@pytest.fixture
def process(store, settings, clock):
    site = Site(store, settings.model_copy(update={"public": True}), clock)
    return lambda: Gateway(site, Allowance(store, BUDGET, GIGABYTES, count().__next__))


def visit(gateway, visitor, path="/api/v1/articles"):
    headers = {"authorization": "", "x-forwarded-for": f"192.0.2.{visitor}"}
    return gateway.request("", "GET", path, headers=headers)


def served(gateways, visitors, path="/api/v1/articles", tries=300):
    answers = (visit(gateways[n % len(gateways)], n % visitors, path) for n in range(tries))
    return [answer["statusCode"] for answer in answers].count(200)


def test_processes_share_one_allowance_which_returns_each_hour(process, clock):
    gateways = [process() for _ in range(3)]
    assert served(gateways, 200) == pytest.approx(0.75 * REQUESTS_AN_HOUR, abs=4)
    assert served([process()], 200) == 1  # a new process learns of it by its first report

    refused = visit(gateways[0], 1)
    assert refused["statusCode"] == 429
    clock.advance(int(refused["headers"]["retry-after"]) - 1)
    assert visit(gateways[0], 1)["statusCode"] == 429
    clock.advance(1)
    assert clock() % HOUR == 0
    assert visit(gateways[0], 1)["statusCode"] == 200


def test_a_crowd_of_visitors_keeps_no_reader_from_reading_or_signing_in(process, store):
    gateway = process()
    served([gateway], 200)
    _, token = store.readers.add("ada", 0)
    assert gateway.request(token, "GET", "/api/v1/articles")["statusCode"] == 200
    signing_in = served([gateway], 200, "/sign-in", tries=70)
    assert signing_in == pytest.approx(0.25 * REQUESTS_AN_HOUR, abs=2)
    assert gateway.request(token, "GET", "/api/v1/articles")["statusCode"] == 200


def test_one_visitor_leaves_most_for_the_others(process):
    gateway = process()
    assert served([gateway], 1, tries=60) == pytest.approx(0.15 * REQUESTS_AN_HOUR, abs=2)
    assert visit(gateway, 7)["statusCode"] == 200


def test_a_refusal_uses_no_storage(process, store):
    gateway = process()
    served([gateway], 1, tries=60)
    before = store.table.usage.requests.total()
    assert visit(gateway, 0, "/api/v1/search")["statusCode"] == 429
    assert store.table.usage.requests.total() == before


def test_the_bound_holds_while_the_counter_cannot_be_written(process, store, monkeypatch):
    def fail(*_):
        raise StorageError("throttled")

    monkeypatch.setattr(store.rates, "count", fail)
    assert served([process()], 200) == pytest.approx(0.75 * REQUESTS_AN_HOUR, abs=2)


@pytest.mark.parametrize("public", [True, False])
def test_crawlers_get_a_public_front_page_and_the_feeds(store, settings, public):
    site = Site(store, settings.model_copy(update={"public": public}))
    rules = Protego.parse(visit(Gateway(site), 1, "/robots.txt")["body"])
    paths = ["/", "/?sort=new", "/search?q=a", "/articles/1", "/api/v1/feeds/articles.atom"]
    allowed = [path for path in paths if rules.can_fetch(f"https://news.example{path}", "Bot")]
    assert allowed == paths[:public] + paths[-1:]
