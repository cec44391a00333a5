"""The texts here are model-written."""

from tests.support.samples import article, publish

GROUNDING = "Ferry runs aground off Skarvik with 200 passengers aboard"
FARES = "Skarvik ferry passengers face <b>higher</b> fares"


def test_the_page_adds_related_articles_to_those_of_its_story(reader, store, clock, tick):
    titles = [GROUNDING, f"{GROUNDING}, and none is hurt", FARES, "Orchestra names its conductor"]
    entries = [article(title, clock(), source=f"{n}.example") for n, title in enumerate(titles)]
    grounding, *_, orchestra = publish(store, entries)
    tick()

    page = reader.open(f"/articles/{grounding.id}")

    assert page.all("//*[@id='related']//a/text()") == [FARES]
    assert "none is hurt" in page.text
    assert not reader.open(f"/articles/{orchestra.id}").all("//*[@id='related']")
