from functions.api.http.calls import Site
from functions.api.warming import warm_up
from tests.support.gateway import Gateway


def test_a_warm_site_answers_its_first_page_without_reading_a_blob(voted_day, run):
    site, usage = Site(run.store, run.settings, run.clock), run.store.table.usage
    token = run.store.readers.add("ada", run.clock())[1]
    list(warm_up(site))
    before = usage.requests["GetObject"]
    assert Gateway(site).request(token, "GET", "/", sort="hot")["statusCode"] == 200
    assert usage.requests["GetObject"] == before > 0
