"""Requests and jobs get past a damaged blob or index by themselves, with no command run."""

import shutil

import pytest

from functions.adapt.job import adapt
from functions.search.manifest import IndexStore, keys_of_block
from newsvane.scheduler import tick
from shared.core.errors import NewerFormatError
from shared.core.times import MINUTE
from shared.models import archive
from shared.models.features.context import Context
from shared.models.popularity.vane import profiles as vane
from shared.services.damage import find_damage, known_damage
from shared.services.predictions import serving_ranker
from shared.storage.backends.protocols import Delete, Put
from shared.storage.store import open_embedded
from tests.released.sample import FOLDER
from tests.support.samples import about, publish


def truncate(store, blob):
    content = store.blobs.get(blob)
    store.blobs.put(blob, content[: len(content) // 2])


def delete(store, blob):
    store.blobs.delete([blob])


def overwrite(store, blob):
    store.blobs.put(blob, b"What a later format might look like, but for its checksum.")


def ticks(run, count=3):
    for _ in range(count):
        run.clock.advance(MINUTE)
        tick(run)


def assert_it_prefers_space(run, api):
    space, baking = publish(
        run.store, [about(name, 99, run.clock(), category="auto") for name in ("space", "baking")]
    )
    ticks(run)
    listed = {item["id"]: item for item in api.every(sort="predicted")}
    assert listed[space.id]["predicted"] > listed[baking.id]["predicted"]
    assert (listed[space.id]["category"], listed[baking.id]["category"]) == ("sky", "food")


@pytest.mark.parametrize(
    ("job", "part", "harm"),
    [
        ("score", "board", delete),
        ("score", "board", overwrite),
        ("score", "context", truncate),
        ("score", "stories", delete),
        ("score", "topic model", truncate),
        ("score", "topic census", delete),
        ("activity", "activity", delete),
        ("activity", "audience", truncate),
        ("adapt", "vane.0/all", truncate),
        ("adapt", "vane.0/category:sky", delete),
        ("adapt", "track record", delete),
    ],
)
def test_the_site_goes_on_and_mends_itself(run, api, job, part, harm):
    harm(run.store, run.store.heads.read(job).blobs[part])
    assert [damage.name for damage in find_damage(run.store)] == [f"{job}/{part}"]

    listed = api.every(sort="hot", limit=10)
    assert len(api.every(sort="new")) == 24
    assert api.get("/me/for-you")["items"]
    assert api.get("/search", q="comet")["items"]
    assert api.get("/insight")
    assert api.request("POST", "/predict", json={"title": "Comet", "category": "sky"}).status == 200
    api.vote(next(item["id"] for item in listed if not item["votes"]), -1)
    publish(run.store, [about("space", 60, run.clock(), category="auto")])
    ticks(run)

    assert find_damage(run.store) == []
    assert_it_prefers_space(run, api)


def test_a_request_wakes_an_idle_job_to_rebuild_the_same_board(run, api):
    before = run.store.boards.load(run.store.boards.name())
    delete(run.store, run.store.boards.name())

    assert api.get("/articles")["learned"] is False
    assert [damage.name for damage in known_damage(run.store)] == ["score/board"]
    ticks(run, 1)

    after = run.store.boards.load(run.store.boards.name())
    assert (after.listings, after.learned) == (before.listings, True)
    assert known_damage(run.store) == []


def test_a_rebuilt_context_is_that_of_the_listed_articles(run):
    delete(run.store, run.store.heads.read("score").blobs["context"])
    publish(run.store, [about("space", 60, run.clock())])

    ticks(run, 1)

    saved = run.store.heads.content(run.store.heads.read("score").blobs["context"])
    assert Context.from_bytes(saved)._articles == len(list(run.store.articles.newest(None))) - 1


def test_a_rebuilt_interaction_log_counts_each_action_once(run, api):
    def rows():
        log = run.store.interactions.load(run.store.heads.read("activity").blobs["activity"])
        return sorted(row[1:] for row in log._named_rows())

    before = rows()
    delete(run.store, run.store.heads.read("activity").blobs["activity"])
    card = next(item for item in api.every() if not item["votes"])
    api.vote(card["id"], 1)  # in the reader's log already, and waiting to be counted

    ticks(run, 1)

    [added] = [row for row in rows() if row not in before]
    assert added[2] == card["id"]
    assert len(rows()) == len(before) + 1


def stored_profile(run, change):
    """Commits the shared profile as another release would have stored it."""
    head = run.store.heads.read("adapt")
    arrays = dict(
        archive.unpack(run.store.heads.content(head.blobs["vane.0/all"]), "", version=99, oldest=1)
    )
    arrays |= change(arrays)
    stored = archive.pack(arrays, version=int(arrays.pop("version")))
    run.store.heads.commit(head, run.clock(), parts={"vane.0/all": stored})


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda arrays: {"blend": arrays["blend"][1:, 1:]}, id="one signal fewer"),
        pytest.param(lambda arrays: {"version": vane.VERSION - 1}, id="an earlier schema"),
    ],
)
def test_profiles_from_before_a_change_to_the_ranker_are_rebuilt(run, api, change):
    stored_profile(run, change)

    assert api.get("/insight")["liked"] == []
    ticks(run)

    assert run.store.profiles.serving("vane").name != "vane.0"
    assert find_damage(run.store) == []
    assert_it_prefers_space(run, api)


def test_profiles_from_a_later_release_are_refused_and_left_alone(run):
    stored_profile(run, lambda arrays: {"version": vane.VERSION + 1})
    head = run.store.heads.read("adapt")

    with pytest.raises(NewerFormatError, match="Upgrade"):
        serving_ranker(run.store.profiles.serving("vane")).has_learned()
    ticks(run)

    assert run.store.heads.read("adapt") == head


def test_adapt_rebuilds_a_damaged_profile_that_it_is_the_first_to_read(run, api):
    api.vote(next(item["id"] for item in api.every() if item["category"] == "food"), -1)
    truncate(run.store, run.store.heads.read("adapt").blobs["vane.0/all"])

    counts = adapt(run)

    assert (counts["rebuilds"], counts["articles learned"]) == (1, 25)
    assert find_damage(run.store) == []


def test_blobs_of_the_first_release_are_checked_without_checksums(tmp_path):
    shutil.unpack_archive(FOLDER / "0.1.0.tar.xz", tmp_path)
    store = open_embedded(tmp_path / "data")
    assert find_damage(store) == []
    blobs = store.heads.read("score").blobs

    for part in ("board", "context"):
        truncate(store, blobs[part])

    assert {damage.part for damage in find_damage(store)} == {"board", "context"}


@pytest.mark.parametrize("is_deleted", [True, False])
@pytest.mark.parametrize("block", [-1, 0])
def test_search_covers_the_newest_articles_until_the_index_is_rebuilt(run, api, block, is_deleted):
    [key] = keys_of_block(IndexStore(run.store.table).manifest().segments[0], block)
    content = run.store.table.get(key)["data"]
    run.store.table.write(Delete(key) if is_deleted else Put(key, {"data": content[:-9]}))

    meanwhile = api.get("/search", q="comet -sourdough", limit=50)
    ticks(run, 1)
    after = api.get("/search", q="comet -sourdough", limit=50)

    assert "being rebuilt" in meanwhile["notes"][0]
    assert after["notes"] == []
    assert {item["id"] for item in meanwhile["items"]} == {item["id"] for item in after["items"]}
    assert after["items"]
