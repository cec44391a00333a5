"""A reader's side of the API, and articles for them to read."""

from itertools import count

from tests.support.samples import WORDS, about

_event_ids = count()


def two_subjects(now, each=12):
    """Subjects alternate, a minute apart. Each is a category, and has a site of its own."""
    return [
        about(subject, n, now - 120 * n - 60 * turn, category=subject, source=f"{subject}.example")
        for n in range(each)
        for turn, subject in enumerate(WORDS)
    ]


def events(kind, *articles, **fields):
    return [
        {"id": f"e{next(_event_ids)}", "article": article.id, "kind": kind, **fields}
        for article in articles
    ]


def send(client, method, path, body=None, status=200):
    response = client.request(method, path, json=body)
    assert response.status == status, response.data
    return response.json() if response.data else None


def report(client, batch):
    return send(client, "POST", "/events", {"events": batch})


def ids(items):
    return [item["id"] for item in items]


def categories(items):
    return {item["category"] for item in items}
