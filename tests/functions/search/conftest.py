import pytest

from functions.score.job import score
from functions.search.job import index
from functions.search.query import search
from shared.services.lists import Lists
from tests.support.samples import publish


@pytest.fixture
def indexed(run):
    def publish_and_index(*offered):
        articles = publish(run.store, offered)
        score(run)
        index(run)
        return articles

    return publish_and_index


@pytest.fixture
def find(store):
    lists = Lists(store)
    return lambda text, **options: search(store, lists, text, **options)


@pytest.fixture
def titles(find):
    return lambda text, **options: [hit.listing.article.title for hit in find(text, **options).hits]
