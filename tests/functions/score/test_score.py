import subprocess
import sys

from msgspec.structs import replace

from functions.score.job import score
from shared.core.records import Body, Listing, Tally
from shared.core.times import DAY, HOUR
from shared.models.lists.board import worth_keeping
from shared.models.lists.sorts import Sort
from shared.services.lists import Lists
from tests.support.samples import about, article, publish


def listed(run):
    return Lists(run.store).page(None, Sort.HOT, 100, None, run.clock()).listings


def test_an_idle_tick_writes_nothing(run, voted_day):
    score(run)
    written = run.store.table.usage.write_units

    assert score(run) == {}
    assert run.store.table.usage.write_units == written


def test_an_idle_tick_loads_no_model(settings, voted_day, run):
    score(run)
    program = f"""
import sys, pathlib
from functions.score.job import score
from shared.runtime.jobs import Run
from shared.core.settings import Settings
from shared.storage.store import open_embedded
score(Run(open_embedded(pathlib.Path({str(settings.data_dir)!r})), Settings()))
print("numpy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_an_edit_reaches_the_board(run, clock):
    [card] = publish(run.store, [article("Comet sighted", clock())])
    score(run)

    edited = replace(card, title="Comet confirmed")
    run.store.articles.edit(edited, Body(), clock())
    score(run)

    assert [listing.article.title for listing in listed(run)] == ["Comet confirmed"]


def test_replaced_blobs_go_after_an_hour(run, clock):
    for number in range(3):
        publish(run.store, [about("space", number, clock())])
        score(run)
    in_use = set(run.store.heads.read("score").blobs.values())

    clock.advance(HOUR - 1)
    score(run)
    assert set(run.store.blobs.names()) > in_use
    clock.advance(1)
    score(run)
    assert set(run.store.blobs.names()) == in_use


def test_the_board_is_bounded_but_keeps_the_best_and_the_quiet_categories(clock):
    def listing(title, age, predicted=50.0, votes=0, category="busy"):
        card, _ = article(title, clock(), published=clock() - age, category=category)
        return Listing(card, card.id, predicted, Tally(up=votes))

    flood = [listing(f"Flood {n}", age=n) for n in range(9000)]
    notable = [
        listing("Promising", 13 * DAY, predicted=99.0),
        listing("Loved", 13 * DAY, votes=5),
        listing("Loved this month", 29 * DAY, votes=5),
        listing("Rare", 900 * DAY, category="quiet"),
    ]
    closed = [
        listing("Promising long ago", 15 * DAY, predicted=99.0),
        listing("Loved long ago", 32 * DAY, predicted=99.0, votes=50),
    ]

    kept = worth_keeping([*flood, *notable, *closed], clock())

    assert set(kept) == {*flood[:5000], *notable}


def test_an_article_hidden_before_it_is_scored_is_never_listed(run, clock):
    [card] = publish(run.store, [article("Comet", clock())])
    run.store.articles.moderate(card.id, clock(), hidden=True, breaking=None)
    score(run)
    assert listed(run) == []
