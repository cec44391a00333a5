import csv
import json
import math
import random
import re

import pytest
from msgspec.structs import replace

from newsvane.evaluation.folder import Folder
from newsvane.evaluation.gain import ndcg
from newsvane.evaluation.readers.logs import FILES, Request, read_logs
from newsvane.evaluation.readers.report import evaluate, mean_error, measure
from newsvane.importing.dialect import Dialect
from shared.core.errors import InvalidInputError
from shared.core.times import DAY, HOUR, to_iso
from shared.models.recommend.blend import MIN_EXAMPLES
from tests.support.clock import NOON
from tests.support.command import Command
from tests.support.samples import WORDS, about

START, DAYS = NOON - 30 * DAY, 8


def community():
    """Twenty readers, each of one subject, who read only articles that are over a day old."""
    rng, articles, events, requests = random.Random(1), [], [], []
    for number in range(DAYS * 12):
        subject = list(WORDS)[number % 2]
        title, time = about(subject, number, 0)[0].title, START + number * 2 * HOUR
        articles.append({"id": f"{subject}{number}", "title": title, "published": time})
    for reader in range(20):
        left = [row for row in articles if row["id"].startswith(list(WORDS)[reader % 2])]
        for day in range(2, DAYS):
            for half in (0, 1):
                time = START + day * DAY + half * 12 * HOUR + rng.randrange(11 * HOUR)
                read = rng.choice([a for a in left if DAY < time - a["published"] < 2 * DAY])
                left.remove(read)
                who = {"time": to_iso(time), "reader": f"r{reader}"}
                events += [{**who, "article": read["id"], "kind": k} for k in ("open", "like")]
                requests.append({"id": str(len(requests)), **who, "relevant": [read["id"]]})
    return {"articles": articles, "events": events, "requests": requests}


def saved(folder, files):
    folder.mkdir(exist_ok=True)
    for name, rows in files.items():
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return folder


def read(path):
    """The logs, and all that is said about them."""
    folder = Folder(path, FILES, Dialect())
    logs = read_logs(folder, NOON)
    return logs, [
        f"{sheet.path.name}: {said}" for sheet in folder.sheets for said in sheet.remarks()
    ]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return read(saved(tmp_path_factory.mktemp("logs"), community()))[0]


def lists(logs, *rankers):
    return evaluate(logs, 3 * DAY, rankers, lambda done, left: None).lists


def test_later_events_and_articles_change_no_earlier_ranking(logs):
    rankers = "blend", "attention", "two-stage", "trending", "hot"
    requests = sorted(logs.requests, key=lambda request: request.time)
    cutoff = requests[-20].time
    assert (
        sum(request.time < cutoff - DAY for request in requests) > MIN_EXAMPLES + 20
    )  # so it has trained
    past = [(reader, event) for reader, event in logs.events if event.time < cutoff]
    known = {name: article for name, article in logs.articles.items() if article.listed_at < cutoff}
    # In this other future, from the very second of a request, everyone reads one old article.
    rush = [(f"r{n}", replace(past[-1][1], time=cutoff)) for n in range(20)]

    real = lists(logs, *rankers)
    other = lists(logs._replace(events=past + rush, articles=known), *rankers)

    for ranker in rankers:
        same = [real[ranker][request] == other[ranker][request] for request in requests]
        assert all(same[:-19]), ranker
        assert not all(same[-19:]), ranker


def test_the_blend_learns_a_habit_that_its_first_weights_get_wrong(logs, monkeypatch):
    # A large site's weights. A small site's are so strong that these few visits do not move them.
    monkeypatch.setattr("shared.models.recommend.signals._SMALL_COMMUNITY", 1)
    last_day = logs._replace(requests=[r for r in logs.requests if r.time > START + 7 * DAY])
    trained = measure(lists(last_day, "blend")["blend"]).ndcg
    monkeypatch.setattr("shared.models.recommend.blend.MIN_EXAMPLES", math.inf)
    assert trained > measure(lists(last_day, "blend")["blend"]).ndcg + 0.05


def test_the_measures():
    assert ndcg([0, 1], [1, 1]) == pytest.approx((1 / math.log2(3)) / (1 + 1 / math.log2(3)))
    assert mean_error([(0.5, 0), (1, 3)]) == 1.25
    measures = measure(
        {
            Request(1, 0, "keen", frozenset("a")): ["a", "b"],
            Request(2, 1, "keen", frozenset("b")): ["x"],
            Request(3, 1, "rare", frozenset("ac")): ["a", "c"],
            Request(4, 1, "unjudged", frozenset()): ["a"],
        }
    )
    assert measures == pytest.approx((0.75, (0.05 + 0.2) / 2, 0.75, 1))


def test_the_command_ranks_every_request_and_scores_those_that_it_can(tmp_path):
    files = community()
    files["requests"] = [files["requests"][5], {"id": 7, "time": START + DAY, "reader": "new"}]
    folder, out = saved(tmp_path / "logs", files), tmp_path / "out.jsonl"

    report = Command(tmp_path).json("eval", "readers", folder, "--window-days", 2, "--out", out)

    assert report["rankers"]["two-stage"]["recall"] == 1
    judged, new = map(json.loads, out.read_text().splitlines())
    assert (judged["id"], len(judged["articles"])) == ("5", 10)
    assert (new["id"], new["articles"][:2]) == (7, ["baking11", "space10"])


def test_a_spreadsheet_of_events_reads_as_json_lines_do(tmp_path, logs):
    files = community()
    events = files.pop("events")
    with (saved(tmp_path, files) / "Events.CSV").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["Clicks in May"], [], ["Time", "Reader", "Article", "Kind"]])
        writer.writerows([e["time"], e["reader"], e["article"], e["kind"].upper()] for e in events)
    assert read(tmp_path) == (logs, [])


@pytest.mark.parametrize(
    "written", [("95.5", "1,200", "n/a"), ("95,5", "1.200", ""), (95.5, "1 200", None)]
)
def test_seconds_are_read_as_their_column_writes_numbers(tmp_path, written):
    files = community()
    event = files["events"][0]
    files["events"] = [event | {"seconds": seconds} for seconds in written]
    events = read(saved(tmp_path, files))[0].events
    assert [event.seconds for _, event in events] == [95.5, 1200, 0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seconds": -1}, "below 0"),
        ({"time": "soon"}, "soon"),
        ({"article": None}, "article is miss"),
    ],
)
def test_a_bad_event_is_named_and_costs_only_itself(tmp_path, logs, change, cause):
    files = community()
    files["events"][2] |= change
    found, [remark] = read(saved(tmp_path, files))
    assert re.match(rf"events\.jsonl: Line 3.*{cause}", remark)
    assert len(found.events) == len(logs.events) - 1


def test_seconds_that_may_be_thousands_or_decimals_stop_the_reading(tmp_path):
    files = community()
    files["events"][2] |= {"seconds": "1,200"}
    with pytest.raises(InvalidInputError, match=r"events\.jsonl: Line 3.*--decimal-mark"):
        read(saved(tmp_path, files))


@pytest.mark.parametrize(
    "written", [[7, 8], ["7", 8.0], "7, 8", "7|8", "['7', '8']", {"7": 2, "8": "1", "9": 0}]
)
def test_relevant_ids_however_they_are_written(tmp_path, written):
    files = community()
    files["requests"] = [files["requests"][0] | {"relevant": ids} for ids in (written, "NULL")]
    logs, [remark] = read(saved(tmp_path, files))
    assert [request.relevant for request in logs.requests] == [{"7", "8"}, set()]
    assert remark.endswith("count as missed: 2.")


def test_another_sites_log_keeps_its_own_ids_and_names(tmp_path):
    files = {
        "articles": [
            {"id": number, "title": title, "published": START + number, "url": "gopher://a"}
            for number, title in enumerate(["彗星分裂", "面包食谱", "彗星回归"])
        ],
        "events": [
            {"user": 5, "article": 0.0, "time": START + 9, "kind": kind, "seconds": 80}
            for kind in ("Tap", "wink")
        ],
        "requests": [{"id": 0, "reader": 5, "time": START + HOUR}],
    }
    folder, out = saved(tmp_path / "logs", files), tmp_path / "out.jsonl"
    newsvane, named = Command(tmp_path), ("--column", "events.reader=user", "--kind", "tap=open")

    said = newsvane("eval", "readers", folder, "--out", out, *named).stderr

    assert json.loads(out.read_text()) == {"id": 0, "articles": [2, 1]}
    assert "unknown kinds are left out: 'wink' (1)" in said
    over_input = ("--out", folder / "events.jsonl")
    assert "being read" in newsvane("eval", "readers", folder, *over_input, succeeds=False).stderr
