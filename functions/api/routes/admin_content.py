"""Articles, categories and jobs."""

from collections import Counter
from http import HTTPStatus

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import CategoryName, Change
from shared.core.records import AUTO_CATEGORY, category_key
from shared.core.times import to_iso
from shared.services.categories import rename_category
from shared.services.schemas import FromRecord, Timestamp

routes = Routes()


class ArticleChange(Change):
    hidden: bool | None = Field(
        None, description="From every list and search, at the next tick.", examples=[True]
    )
    breaking: bool | None = Field(None, description="True marks its story for 12 hours.")


class Moderated(FromRecord):
    id: str
    title: str
    url: str | None
    source: str | None
    summary: str
    hidden: bool
    marked_breaking: Timestamp | None


class HiddenList(BaseModel):
    items: list[Moderated]


class CategoryOut(BaseModel):
    name: str
    feeds: int
    listed: int = Field(description="Its articles on the board.")


class CategoryList(BaseModel):
    items: list[CategoryOut]


class Renaming(Change):
    old: CategoryName = Field(examples=["Sprot"])
    new: CategoryName = Field(description="If it exists, the two are merged.", examples=["Sport"])


class RenamedOut(BaseModel):
    name: str
    is_merged: bool


class JobOut(BaseModel):
    name: str
    last_success: Timestamp
    counts: dict[str, int]


class JobList(BaseModel):
    items: list[JobOut]


@routes.add("PATCH", "/admin/articles/{id}", Access.ADMIN)
def moderate(call: Call, id: str, body: ArticleChange) -> Moderated:
    """Hides an article or marks its story as breaking, or undoes that."""
    articles = call.site.store.articles
    return Moderated.of(articles.moderate(id, call.now, hidden=body.hidden, breaking=body.breaking))


@routes.add("GET", "/admin/hidden", Access.ADMIN)
def list_hidden(call: Call) -> HiddenList:
    """The hidden articles."""
    return HiddenList(items=list(map(Moderated.of, call.site.store.articles.hidden())))


@routes.add("GET", "/admin/categories", Access.ADMIN)
def list_all_categories(call: Call) -> CategoryList:
    """Every category that has a feed or an article. Moving feeds makes and empties them."""
    subscribed = [feed.subscription.category for feed in call.site.store.feeds.all()]
    listed = [listing.article.category for listing in call.site.lists.current().board.listings]

    def key(name: str) -> tuple[str, bool]:
        return category_key(name), name == AUTO_CATEGORY  # which is not the category "Auto"

    names = {key(name): name for name in (*listed, *subscribed)}
    feeds, articles = Counter(map(key, subscribed)), Counter(map(key, listed))
    return CategoryList(
        items=[
            CategoryOut(name=name, feeds=feeds[found], listed=articles[found])
            for found, name in sorted(names.items())
        ]
    )


@routes.add("POST", "/admin/categories/rename", Access.ADMIN, errors=[HTTPStatus.NOT_FOUND])
def rename(call: Call, body: Renaming) -> RenamedOut:
    """Renames a category, or merges it into another. Its articles follow within minutes."""
    return RenamedOut(**rename_category(call.site.store, body.old, body.new)._asdict())


@routes.add("GET", "/admin/jobs", Access.ADMIN)
def list_jobs(call: Call) -> JobList:
    """Each job's last successful run."""
    return JobList(
        items=[
            JobOut(name=name, last_success=to_iso(run.started_at), counts=dict(run.counts))
            for name, run in call.site.store.runs.last_successes().items()
        ]
    )
