"""The texts here are model-written."""

import pytest

from functions.score.job import score
from tests.support.http import problem
from tests.support.reading import send
from tests.support.samples import article

GROUNDING = "Ferry runs aground off Skarvik with 200 passengers aboard"
FARES = "Skarvik ferry passengers face higher fares"
TIMETABLE = "Winter timetable for the Skarvik ferry"
OTHERS = ["Orchestra names its new conductor", "The Central Park Five", "National Park Typeface"]


@pytest.fixture
def publish(listed, clock):
    def publish(*titles, **fields):
        cards = listed(
            article(title, clock(), source=f"{number}.example", **fields)
            for number, title in enumerate(titles)
        )
        return {card.title: card.id for card in cards}

    return publish


def related(client, article_id, **query):
    return [
        item["title"] for item in client.get(f"/articles/{article_id}/related", **query)["items"]
    ]


def test_other_stories_on_the_subject_are_related(reader, publish):
    ids = publish(GROUNDING, FARES, TIMETABLE, *OTHERS)

    assert related(reader, ids[GROUNDING]) == [FARES, TIMETABLE]
    assert related(reader, ids[GROUNDING], limit=1) == [FARES]


def test_a_story_is_listed_once_with_current_votes(reader, publish):
    ids = publish(GROUNDING, f"{GROUNDING}, and none is hurt", FARES, *OTHERS)
    reader.vote(ids[GROUNDING], 1)

    [item] = reader.get(f"/articles/{ids[FARES]}/related")["items"]

    assert (item["title"], item["votes"], item["my_vote"]) == (GROUNDING, 1, 1)
    assert len(item["also"]) == 1


def test_mutes_and_hiding_apply_to_their_reader_alone(reader, sign_up, publish):
    ids = publish(GROUNDING, FARES, TIMETABLE, *OTHERS)

    send(reader, "PUT", "/me/mutes", {"words": ["fare"]})
    assert related(reader, ids[GROUNDING]) == [TIMETABLE]
    send(
        reader,
        "POST",
        "/events",
        {"events": [{"id": "1", "article": ids[TIMETABLE], "kind": "hide"}]},
    )
    assert related(reader, ids[GROUNDING]) == []
    assert related(sign_up("other"), ids[GROUNDING]) == [FARES, TIMETABLE]


def test_an_article_hidden_from_everyone_is_gone(sign_up, publish, run):
    admin = sign_up("admin", admin=True)
    ids = publish(GROUNDING, FARES, TIMETABLE, *OTHERS)
    send(admin, "PATCH", f"/admin/articles/{ids[FARES]}", {"hidden": True})
    score(run)

    assert related(admin, ids[GROUNDING]) == [TIMETABLE]
    problem(admin.request("GET", f"/articles/{ids[FARES]}/related"), 404)


def test_a_shared_word_is_not_a_subject(reader, publish):
    ids = publish(GROUNDING, *OTHERS)

    assert [related(reader, article_id) for article_id in ids.values()] == [[]] * 4


@pytest.mark.parametrize(
    ("pattern", "summary"),
    [
        ("Show HN: {}", "Comments"),
        ("{} | The Skarvik Evening Post", ""),
        ("{}", "Our members pay for independent journalism. Subscribe today for our newsletter."),
    ],
)
def test_boilerplate_is_not_a_subject(reader, publish, pattern, summary):
    titles = [pattern.format(title) for title in ("New synthesiser", "New bakery")]
    ids = publish(*titles, summary=summary, text=summary)

    assert related(reader, ids[titles[0]]) == []


def test_a_language_without_an_embedding_is_related_by_terms(reader, publish):
    titles = ["Паром Выборга сел на мель", "Паром Выборга подорожал", "Оркестр выбрал дирижёра"]

    assert related(reader, publish(*titles)[titles[0]]) == [titles[1]]
