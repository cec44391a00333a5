"""Every kind of item and blob is declared, and the declaration is all that a new kind needs."""

from dataclasses import replace

import pytest

from functions.adapt.retention import retain
from functions.api.http.calls import Site
from functions.score.job import score
from functions.search.job import reindex
from newsvane.backup.checkpoint import all_holdings
from newsvane.backup.restoring import restore_from
from newsvane.backup.saving import back_up
from newsvane.runner import run_jobs
from shared.core.times import DAY, HOUR
from shared.models.notifications.digests import DigestOptions
from shared.models.reader.marks import WordMatches
from shared.services.accounts.export_and_erase import erase, export
from shared.storage.backends.protocols import Key, Put
from shared.storage.content.feeds import HostBackOffs
from shared.storage.content.icons import Icon
from shared.storage.content.moves import Move
from shared.storage.content.packs import PackList, list_writes
from shared.storage.holdings import Backup, Holding, LeftOut, Origin
from shared.storage.notifications.digests import Subscription
from shared.storage.readers.copies import Copy
from shared.storage.readers.keys import reader_key
from tests.support.feed_server import FeedServer, rss
from tests.support.http import serving
from tests.support.packs import packing
from tests.support.reading import events, report
from tests.support.samples import about, publish


@pytest.fixture
def site(run, token):
    """A site on which every feature that stores something has been used."""
    store = run.store
    settings = run.settings.model_copy(update={"retention_days": 30, "full_text": False})
    run = replace(run, settings=settings)
    for feed in store.feeds.all():
        store.feeds.remove(feed.id)
    read, unread = publish(store, [about("space", number, run.clock()) for number in (50, 51)])
    article_id = unread.id
    score(run)
    run.clock.advance(HOUR)
    with FeedServer() as feeds, serving(Site(store, settings, run.clock)) as stranger:
        api = stranger.with_token(token)
        report(api, events("open", read))
        score(run)
        run.clock.advance(DAY)
        run_jobs(run)
        url = feeds.serve("/feed", rss({"title": "A comet", "link": "https://example.org/comet"}))
        for method, path, body in [
            ("POST", "/admin/feeds", {"url": url}),
            ("POST", "/admin/invitations", {}),
            ("PATCH", f"/admin/articles/{article_id}", {"hidden": True}),
            ("PUT", "/me/mutes", {"words": ["horoscope"]}),
            ("POST", "/admin/webhooks", {"url": feeds.url("/hook"), "min_votes": 1}),
            ("PUT", f"/articles/{read.id}/vote", {"value": 1}),
        ]:
            assert api.request(method, path, json=body).status < 300
        run_jobs(run)
    reindex(run)
    reader = store.readers.named("ann").id
    store.copies.add(reader, [Copy(*about("space", 60, run.clock()))])
    store.choices.change(reader, lambda choices: choices)
    store.marks.save_word_matches(reader, WordMatches())
    store.receipts.claim(b"a form", run.clock())
    store.findings.start(reader, "query")
    store.outside.save({article_id: 0.5}, run.clock())
    store.feeds.save_back_offs("example.org", HostBackOffs())
    store.icons.save("feed", Icon("image/gif", b"GIF89a"))
    store.table.write(store.moves.add_write(Move("Sprot", target="Sport")))
    store.moves.save_renaming("sprot", "Sport")
    store.digests.save(reader, Subscription("ann@example.org", DigestOptions(), "", 0, "secret"))
    store.table.transact(store.vacated.vacate_writes(Key("timeline", "0#gone"), run.clock()))
    retain(run)
    with packing():
        publish(store, [about("space", 70, run.clock())])
    store.table.write_many(list_writes(PackList.RETIRED, ["bodies/gone"], run.clock()))
    return run


class Repository:
    def __init__(self, *holdings):
        self.holdings = lambda: holdings


def everything(store):
    return [*(key for key, _ in store.table.scan()), *store.blobs.names()]


def kinds_in(store, holdings):
    return {holding.kind for holding in map(holdings.of, everything(store)) if holding}


def assert_all_is_accounted_for(run, target, file):
    holdings = all_holdings(run.store)
    undeclared = [stored for stored in everything(run.store) if not holdings.of(stored)]
    assert not undeclared, "no repository declares these"
    back_up(run, file)
    restore_from(target, file)
    left_out = {kind for kind in holdings if isinstance(holdings[kind].backup, LeftOut)}
    left_out |= {f"blobs/{folder}" for folder in holdings.parts("blobs", Backup.UNPACKED)}
    restored = kinds_in(target.store, holdings)
    assert kinds_in(run.store, holdings) - left_out == restored, "the backup differs in these kinds"


def test_every_kind_is_declared_and_is_backed_up_or_left_out(site, target, file):
    assert_all_is_accounted_for(site, target, file)
    holdings = all_holdings(site.store)
    assert holdings.keys() - kinds_in(site.store, holdings) == {"restore"}, "extend the fixture"


@pytest.mark.parametrize("stored", [Key("hooks", "1"), reader_key("1", "unread"), "icons/1"])
def test_the_check_fails_on_an_undeclared_kind(run, target, file, stored):
    if isinstance(stored, Key):
        run.store.table.write(Put(stored, {}))
    else:
        run.store.blobs.put(stored, b"")
    with pytest.raises(AssertionError, match="no repository declares"):
        assert_all_is_accounted_for(run, target, file)


def test_the_check_fails_on_a_kind_that_the_backup_misses(run, target, file):
    run.store.pictures = Repository(Holding("blobs/icons", Origin.PRECIOUS, Backup.CHECKPOINT))
    run.store.blobs.put("icons/1", b"no head names it")
    with pytest.raises(AssertionError, match="the backup differs"):
        assert_all_is_accounted_for(run, target, file)


def test_declarations_are_complete(store):
    for kind, holding in all_holdings(store).items():
        assert holding.export or not kind.startswith("reader/"), kind
        assert holding.origin is not Origin.PRECIOUS or isinstance(holding.backup, Backup), kind


def test_new_kinds_are_backed_up_or_left_out_as_declared(run, target, file):
    run.store.new = Repository(
        Holding("blobs/icons", Origin.PRECIOUS, Backup.COPY),
        Holding("cache", Origin.DERIVED, LeftOut("it fills again")),
    )
    run.store.blobs.put("icons/1", b"icon")
    run.store.table.write(Put(Key("cache#1", "page"), {}))
    assert_all_is_accounted_for(run, target, file)
    assert everything(target.store) == ["icons/1"]
    assert target.store.blobs.get("icons/1") == b"icon"


def test_a_new_kind_is_exported_and_erased_and_keeps_its_article(site):
    store, reader, erased = site.store, site.store.readers.named("ann"), []
    ids = [article_id for _, article_id in store.articles.newest(None)]
    mentioned = export(store, reader)["articles"]
    pinned, *others = store.articles.listings([i for i in ids if i not in mentioned])
    store.pins = Repository(
        Holding(
            "pins",
            Origin.PRECIOUS,
            Backup.COPY,
            export=lambda _: {"pins": [{"article": pinned}]},
            erase=lambda reader_id, _: erased.append(reader_id),
            keeps=lambda articles: {pinned} & {article.id for article in articles},
        )
    )
    exported = export(store, reader)
    assert exported["pins"] == [{"article": pinned}]
    assert exported["articles"].keys() == {*mentioned, pinned}

    site.clock.advance(31 * DAY)
    for job in (score, retain):
        job(site)
    listed = store.articles.listings([pinned, *others])
    assert pinned in listed
    assert set(others) - listed.keys()

    erase(store, reader, site.clock())
    assert reader.id in erased
    assert not [key for key, _ in store.table.scan() if reader.id in "".join(key)]
