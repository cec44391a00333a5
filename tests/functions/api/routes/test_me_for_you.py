from dataclasses import replace

import pytest

from functions.adapt.job import adapt
from functions.score.job import score
from shared.core.times import DAY, MINUTE, to_iso
from tests.support.http import problem
from tests.support.reading import categories, events, ids, report, send, two_subjects
from tests.support.samples import article


@pytest.fixture
def subjects(listed, clock):
    articles = listed(two_subjects(clock()))
    return articles[0::2], articles[1::2]


def for_you(client, **query):
    return client.get("/me/for-you", **query)["items"]


def kinds(item):
    return {reason["kind"] for reason in item["reasons"]}


def test_a_new_reader_gets_hot(reader, subjects):
    report(reader, events("seen", *subjects[0]))
    page = reader.get("/me/for-you")
    assert not page["personal"]
    assert ids(page["items"]) == ids(reader.get("/articles")["items"])
    assert all(item["reasons"] for item in page["items"])


def test_an_empty_site_has_an_empty_list(reader):
    send(reader, "PUT", "/me/interests", {"examples": ["comets"]})
    for method in ("blend", "attention", "two-stage", "concepts", "trending"):
        assert for_you(reader, method=method) == []


@pytest.mark.parametrize("method", ["blend", "two-stage"])
def test_readers_with_other_interests_get_different_lists_at_once(sign_up, subjects, method):
    for name, liked in zip(("space", "baking"), subjects, strict=True):
        client = sign_up(name)
        report(client, events("open", *liked[-3:]))
        top = for_you(client, limit=5, method=method)
        assert categories(top) == {name}
        assert "terms" in kinds(top[0])
        assert not {article.id for article in liked[-3:]} & set(ids(for_you(client, limit=100)))


def test_a_lone_readers_votes_make_their_list_today_and_tomorrow(reader, listed, run, clock):
    offered = two_subjects(clock(), each=20)
    plain = [(type(a)(a.id, a.title, "general", a.first_seen), body) for a, body in offered]
    articles = listed(plain)
    baking = {article.id for article in articles[1::2]}
    reader.vote(articles[0].id, -1)
    for loaf in articles[1:6:2]:
        reader.vote(loaf.id, 1)
    for _ in range(2):
        assert set(ids(for_you(reader, limit=8))) <= baking
        clock.advance(DAY)
        score(run)
        adapt(run)


def test_neighbours_recommend_what_shares_no_word(sign_up, subjects, run):
    (space, baking), me, twin = subjects, sign_up("me"), sign_up("twin")
    for client, liked in ((me, space[:2]), (twin, [*space[:2], baking[-1]])):
        report(client, events("open", *liked) + events("like", *liked))
    score(run)
    best = for_you(me, method="attention")[0]
    assert best["id"] == baking[-1].id
    # With two readers, to speak of others would be to speak of the twin.
    assert not any(kinds(item) & {"neighbours", "trending"} for item in for_you(me, limit=100))


def test_trending_is_named_only_when_it_gives_nobody_away(sign_up, reader, subjects, run):
    space, baking = subjects
    report(reader, events("open", space[0]))
    for number in range(11):
        report(sign_up(f"r{number}"), events("open", baking[-1 - number // 6 - number // 10]))
    for_now = for_you(reader, method="trending")
    assert for_now[0]["id"] != baking[-1].id
    score(run)
    first, second = for_you(reader, method="trending", limit=2)
    assert ids([first, second]) == [baking[-1].id, baking[-2].id]
    assert kinds(first) == {"trending"}
    assert kinds(second) == {"new"}


def test_topics_and_examples_start_a_list(reader, subjects):
    send(reader, "PUT", "/me/interests", {"topics": ["Baking"]})
    assert categories(for_you(reader, limit=8)) == {"baking"}
    assert categories(for_you(reader, method="two-stage", limit=100)) == {"baking"}

    chosen = send(reader, "PUT", "/me/interests", {"examples": ["Comets, and their orbits"]})
    assert [term["label"] for term in chosen["terms"]] == ["Comets", "orbits"]
    found = for_you(reader, method="two-stage", limit=100)
    assert found
    assert all({"comet", "orbit"} & set(item["title"].lower().split()) for item in found)

    refused = reader.request("PUT", "/me/interests", json={"topics": ["bakery"]})
    assert "baking, space" in problem(refused, 400)


def test_reading_one_page_moves_nothing_across_pages(reader, subjects, run):
    space, baking = subjects
    report(reader, events("open", space[0]))
    whole = ids(for_you(reader, limit=100))
    first = reader.get("/me/for-you", limit=5)
    report(reader, events("like", *baking[:4]) + events("open", *space[1:4]))
    score(run)
    assert ids(for_you(reader, limit=100, cursor=first["next_cursor"])) == whole[5:]

    send(reader, "PUT", "/me/mutes", {"words": ["comet"]})
    stale = reader.request("GET", "/me/for-you", fields={"cursor": first["next_cursor"]})
    assert "expired" in problem(stale, 410)


def test_a_hidden_article_leaves_the_list_until_it_is_unhidden(reader, subjects):
    first = subjects[0][0]
    report(reader, events("hide", first))
    assert first.id not in ids(for_you(reader, limit=100))
    report(reader, events("unhide", first))
    assert first.id in ids(for_you(reader, limit=100))


def test_careful_reading_becomes_interests_that_can_be_removed(reader, listed, run, clock):
    texts = [
        "The violin and the cello led the orchestra, and a violin closed the concert.",
        "A violin maker tunes each violin and cello for the orchestra.",
        "Why the orchestra seats the violin beside the cello.",
    ]
    read = listed(article(f"Violin notes {n}", clock(), text=t) for n, t in enumerate(texts * 2))
    music, _ = listed([article("A violin is found", clock() - 99), article("Tax falls", clock())])
    for days, opened in enumerate(read):
        time = to_iso(clock() - days * DAY - MINUTE)
        report(reader, events("read", opened, seconds=600, time=time) + events("bookmark", opened))
    adapt(run)
    assert reader.get("/me/interests")["concepts"] == []  # the week has not ended
    adapt(replace(run, force=True))

    concepts = reader.get("/me/interests")["concepts"]
    assert "violin" in {label.lower() for concept in concepts for label in concept["members"]}
    best = for_you(reader, method="concepts")[0]
    assert (best["id"], kinds(best)) == (music.id, {"concepts"})

    for _ in range(2):
        left = send(reader, "DELETE", f"/me/interests/{concepts[0]['id']}")["concepts"]
        assert ids(left) == ids(concepts[1:])
    problem(reader.request("DELETE", "/me/interests/nothing"), 404)


@pytest.mark.parametrize("path", ["for-you", "interests", "mutes", "history", "queries", "export"])
def test_a_stranger_has_nothing_of_their_own(stranger, path):
    problem(stranger.request("GET", f"/me/{path}"), 401)
