from dataclasses import replace

import pytest

from functions.aggregate.job import aggregate
from shared.storage.content.feeds import Subscription


@pytest.fixture
def subscribe(store):
    return lambda url, category="general": store.feeds.add([Subscription(url, category)])[0].id


@pytest.fixture
def poll(run):
    return lambda: aggregate(replace(run, force=True))


@pytest.fixture
def stored(store):
    """Every article, by title."""

    def articles():
        keys = (key for key, _ in store.table.scan() if key.sort == "card")
        found = store.articles.get_many(key.partition.partition("#")[2] for key in keys)
        return sorted(found.values(), key=lambda article: article.title)

    return articles
