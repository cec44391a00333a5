"""The template on an emulator: real zips, roles, schedules, SQS and HTTP."""

import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlencode

import feedparser

from infra.stack import Stack
from localstack.sample_site import publish
from shared.storage.content.packs import PackList, is_pack, list_writes
from shared.storage.jobs.pending import Work, distinct_ids
from tests.support.apps import LABEL, check_two_phones
from tests.support.feed_server import FeedServer, rss

SECRET = "key-8c1f5e"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}

# Model-written headlines.
LIKED = [
    "Telescope finds water around a distant planet",
    "Astronomers map a distant galaxy with the new telescope",
    "Comet passes the planet as astronomers watch its orbit",
    "Galaxy survey gives astronomers a planet in a wide orbit",
]
IGNORED = [
    "Striker scores twice in the league match",
    "Coach defends the goalkeeper after a league defeat",
    "Goalkeeper saves a penalty from the striker in a cup match",
    "League fines the coach over a penalty protest",
]
LIKE_THE_LIKED = [
    "Astronomers turn the telescope on a young planet",
    "A distant galaxy hides a comet in orbit",
]
LIKE_THE_IGNORED = [
    "Coach picks a young striker for the match",
    "Late penalty beats the goalkeeper in the league",
]
# Too long to compress to less than the smallest pack.
LONG = "Zeppelin " + random.Random(0).randbytes(9000).hex(" ", 4)
LONG_LINK = "https://valley.example/long"


def feed(titles):
    links = (f"https://valley.example/{title.replace(' ', '-')}" for title in titles)
    return rss(*({"title": title, "link": link} for title, link in zip(titles, links, strict=True)))


def eventually(look, seconds):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, f"Nothing came in {seconds} seconds."
        time.sleep(0.5)
    return found


def test_the_whole_loop_runs_as_lambdas(stack):
    deployed = stack.deploy()
    newsvane, store = stack.command(), stack.store()
    [invitation] = re.findall(r"http\S+invitation=\w+", deployed.stderr)
    cookie = register(stack, invitation)
    admin = newsvane.json("readers", "add", "first", "--admin")["token"]
    tokens = [admin, *(store.readers.add(name, 0)[1] for name in ("second", "third"))]

    def articles():
        return stack.json("/articles", admin, sort="predicted", limit=100)["items"]

    def bring_in(url, *, new, on_site=False):
        stored = len(list(store.articles.newest(None)))
        if on_site:  # the API queues the feed itself
            added = stack.request("POST", "/admin/feeds", admin, json={"url": url})
            assert added.status == 201, added.data
        else:
            newsvane("feeds", "add", url)
            assert "errorMessage" not in stack.invoke("DispatchFunction")

        def arrived():
            waiting = distinct_ids(list(store.pending.entries(Work.SCORE)))
            return len(waiting) + len(list(store.articles.newest(None))) >= stored + new

        eventually(arrived, 60)

    with FeedServer() as server:

        def serve(path, body, **options):
            if stack.on_localstack:
                return publish(Stack(stack.name), path[1:].partition("?")[0], body.encode())
            return server.serve(path, body, **options)

        # urllib3 would log the address of an answer with such a header.
        odd = {"Content-Type": "text/xml\r\nno colon here"}
        monday = serve(f"/monday?{SECRET}", feed(LIKED + IGNORED), headers=odd)
        bring_in(monday, new=8, on_site=True)
        first = eventually(articles, 100)  # nothing but its schedule calls score
        assert sorted(article["title"] for article in first) == sorted(LIKED + IGNORED)

        def vote(token, article):
            path = f"/articles/{article['id']}/vote"
            return stack.request("PUT", path, token, json={"value": 1}).status

        liked = [article for article in first if article["title"] in LIKED]
        with ThreadPoolExecutor(3) as readers:
            votes = [readers.submit(vote, token, item) for item in liked * 2 for token in tokens]
        assert {vote.result() for vote in votes} == {200}
        events = [{"id": item["id"], "article": item["id"], "kind": "open"} for item in liked]
        sent = stack.request("POST", "/events", admin, json={"events": events})
        assert sent.json() == {"accepted": 4, "unknown": []}

        assert "errorMessage" not in stack.invoke("ScoreFunction")
        assert "articles learned" not in stack.invoke("AdaptFunction")  # under a day old
        assert stack.invoke("AdaptFunction") == {}
        assert stack.invoke("AdaptFunction", force=True)["articles learned"] == 8

        later = LIKE_THE_IGNORED[:1] + LIKE_THE_LIKED + LIKE_THE_IGNORED[1:]
        bring_in(serve("/tuesday", feed(later + LIKED)), new=4)
        for function in ("ScoreFunction", "SearchFunction"):
            assert "errorMessage" not in stack.invoke(function)
        serve(f"/monday?{SECRET}", feed(LIKED + IGNORED))
        newsvane("run", "--force")

    listed = eventually(lambda: len(found := articles()) > len(first) and found, 30)
    assert sorted(article["title"] for article in listed) == sorted(LIKED + IGNORED + later)
    assert {item["title"]: item["votes"] for item in listed if item["votes"]} == dict.fromkeys(
        LIKED, 3
    )
    predicted = {article["title"]: article["predicted"] for article in listed}
    assert min(map(predicted.get, LIKE_THE_LIKED)) > max(map(predicted.get, LIKE_THE_IGNORED))

    check_reading(stack, admin)
    check_pages(stack, cookie)
    feed_token = check_output_feed(stack, admin)
    check_apps(stack, admin)

    with FeedServer() as server:
        bring_in(
            serve("/long", rss({"title": "Long", "link": LONG_LINK, "description": LONG})), new=1
        )
    check_packs(stack, admin)

    status = newsvane.json("status")
    assert all(job["last_success"] for job in status["jobs"])
    assert "all" in [profile["name"] for profile in status["profiles"]]

    logs = stack.logs()
    assert "Job finished" in logs
    assert "StalledJobs" in logs
    for secret in (SECRET, admin, feed_token, invitation[-20:], cookie[-20:]):
        assert secret not in logs


def register(stack, invitation):
    """Returns the session's cookie."""
    assert "Welcome to Newsvane" in stack.visit("GET", invitation).data.decode()
    form = {"name": "ada", "password": "a long walk home"}
    done = stack.visit("POST", invitation, body=urlencode(form), headers=FORM)
    assert done.status == 303, done.data
    cookie = done.headers["Set-Cookie"].partition(";")[0]
    assert stack.visit("GET", done.headers["Location"], headers={"Cookie": cookie}).status == 200
    return cookie


def check_reading(stack, token):
    [hit] = stack.json("/search", token, q='"comets pass"')["items"]
    assert hit["title"] == LIKED[2]
    assert hit["snippet"].startswith("<mark>Comet passes</mark>")
    assert stack.json(f"/articles/{hit['id']}", token)["reasons"]
    for_you = stack.json("/me/for-you", token)
    assert for_you["personal"]
    assert for_you["items"][0]["title"] in LIKE_THE_LIKED
    assert stack.request("POST", "/predict", token, json={"title": LIKED[0]}).json()["reasons"]
    assert stack.json("/me/interests", token)
    assert stack.json("/openapi.json", None)["paths"]


def check_packs(stack, token):
    """Poll has written a pack. Score, search and the API may read it, and adapt replace it."""
    store = stack.store()
    [pack] = filter(is_pack, store.blobs.names())
    for function in ("ScoreFunction", "SearchFunction"):
        assert "errorMessage" not in stack.invoke(function)
    [hit] = eventually(lambda: stack.json("/search", token, q="zeppelin")["items"], 100)
    for _ in range(2):  # the first moves the body out, and the second deletes the pack
        store.table.write_many(list_writes(PackList.RETIRED, [pack], 0))
        assert "errorMessage" not in stack.invoke("AdaptFunction", force=True)
    assert pack not in store.blobs.names()
    assert stack.json(f"/articles/{hit['id']}", token)["text"] == LONG


def check_pages(stack, cookie):
    front = f"{stack.address}/"
    assert LIKED[0] not in stack.visit("GET", front).data.decode()
    page = stack.visit("GET", front, headers={"Cookie": f"other=1; {cookie}"}).data.decode()
    assert LIKED[0] in page

    files = re.findall(r'"([^"]*/static/[^"]+)"', page)
    assert {link.rpartition(".")[2] for link in files} == {"css", "js", "png", "svg"}
    plain = {link: stack.visit("GET", link) for link in files}
    assert {answer.status for answer in plain.values()} == {200}
    # A compressed body is binary, and crosses the gateway in base 64.
    styles = next(link for link in files if link.endswith(".css"))
    packed = stack.visit("GET", styles, headers={"Accept-Encoding": "gzip"})
    assert packed.headers["Content-Encoding"] == "gzip"
    assert packed.data == plain[styles].data


def check_apps(stack, token):
    def send(method, path, *, headers, body):
        headers = headers | {"Accept-Encoding": "gzip"}
        return stack.visit(method, stack.address + path, headers=headers, body=body)

    app, starred = check_two_phones(send, "first", token, int(time.time()))
    assert app.titles(app.items) == {*LIKED, *IGNORED, *LIKE_THE_LIKED, *LIKE_THE_IGNORED}
    assert [item["title"] for item in stack.json("/me/bookmarks", token)["items"]] == [starred]
    folder = app.request("GET", f"/reader/atom/{quote(LABEL, safe='')}general?n=3")
    assert len(feedparser.parse(folder.data).entries) == 3


def check_output_feed(stack, token):
    """Returns the feed token that it made."""
    secret = stack.request("POST", "/me/tokens", token, json={"kind": "feed"}).json()["token"]
    answer = stack.request("GET", "/feeds/articles.atom", fields={"token": secret})
    assert LIKED[0] in [entry.title for entry in feedparser.parse(answer.data).entries]
    return secret
