"""On AWS, a request's time is mostly its storage round trips in turn."""

import pytest

from tests.support.busy_site import REQUESTS, busy_site, most_round_trips

pytestmark = pytest.mark.xdist_group("round trips")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with busy_site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.mark.parametrize("line", [*filter(most_round_trips, REQUESTS)])
def test_a_route_waits_for_few_round_trips_in_turn(site, line):
    _, trace = site.traces(line)
    assert 0 < len(trace.rounds) <= most_round_trips(line), trace.rounds


@pytest.mark.parametrize("line", ["GET /", "GET /for-you", "GET /?sort=hot"])
def test_so_does_a_lone_readers_page(site, line):
    _, trace = site.traces(line, alone=True)
    assert len(trace.rounds) <= most_round_trips(line), trace.rounds
    assert any("page readers" in call for call in trace.rounds[1])


@pytest.mark.parametrize("line", ["GET /", "GET /for-you", "GET /feeds", "GET /search?q=comet"])
def test_so_does_a_new_process_for_the_main_pages(site, line):
    first, _ = site.traces(line, in_new_process=True)
    assert len(first.rounds) <= most_round_trips(line), first.rounds
