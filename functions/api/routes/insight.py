"""Categories, what their profiles have learned, and predictions for drafts."""

from http import HTTPStatus
from typing import Annotated

from pydantic import BaseModel, Field, HttpUrl, StringConstraints

from functions.api.http import Access, Call, Routes
from functions.api.models import CategoryName, ReasonOut
from shared.core.records import DEFAULT_CATEGORY, MAX_TEXT_LENGTH, MAX_TITLE_LENGTH
from shared.models.popularity.interface import Draft
from shared.net.links import host_name
from shared.services.insight import Insight, insight_into

routes = Routes()


class DraftIn(BaseModel):
    title: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TITLE_LENGTH)
    ] = Field(examples=["A comet will pass in March"])
    text: str | None = Field(None, max_length=MAX_TEXT_LENGTH)
    url: HttpUrl | None = None
    category: CategoryName | None = None


class Prediction(BaseModel):
    predicted: float = Field(description="Its expected percentile in all categories, 0 to 100.")
    reasons: list[ReasonOut]


class Categories(BaseModel):
    items: list[str]


class InsightQuery(BaseModel):
    category: CategoryName = Field("", description="Without it, the whole community.")


@routes.add("POST", "/predict", Access.VISITOR)
def predict(call: Call, body: DraftIn) -> Prediction:
    """The score that a draft would get if it arrived now, and why. Stores nothing."""
    url = str(body.url) if body.url else None
    category = body.category or DEFAULT_CATEGORY
    draft = Draft(body.title, category, call.now, body.text or "", url, url and host_name(url))
    predicted, reasons = call.site.predictor.predict(draft, call.reader.id if call.reader else None)
    return Prediction(predicted=round(predicted, 4), reasons=list(map(ReasonOut.of, reasons)))


@routes.add("GET", "/categories", Access.VISITOR)
def list_categories(call: Call) -> Categories:
    """The categories that have articles."""
    return Categories(items=list(call.site.lists.current().categories.values()))


@routes.add("GET", "/insight", Access.VISITOR, errors=[HTTPStatus.NOT_FOUND])
def get_insight(call: Call, query: InsightQuery) -> Insight:
    """What a category, or the whole community, cares about, and how well its predictions held."""
    site = call.site
    return insight_into(site.store, site.lists, site.predictor, query.category or None)
