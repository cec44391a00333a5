"""The insight page, and the page that predicts a draft's score."""

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages import charts
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.lists import sections
from functions.api.pages.rendering import render
from functions.api.routes import insight as api

routes = page_routes()


class DraftForm(BaseModel):
    title: str = ""
    text: str = ""
    url: str = ""
    category: str = ""


@routes.add("GET", "/insight", Access.VISITOR)
def insight(call: Call, query: api.InsightQuery) -> Response:
    tabs, found = call.start(sections, call, query.category), api.get_insight(call, query)
    return render(call, "insight.html", insight=found, charts=charts, **tabs())


@routes.add("GET", "/draft", Access.VISITOR)
def draft(call: Call, **context: object) -> Response:
    categories = api.list_categories(call).items
    return render(call, "draft.html", categories=categories, **context)


@routes.add("POST", "/draft", Access.VISITOR)
@on_error_show(draft)
def try_draft(call: Call, form: DraftForm) -> Response:
    url = form.url.strip()
    # People type a site's name without its scheme.
    address = url if "://" in url else url and f"https://{url}"
    given = api.DraftIn.model_validate(dict(form) | {"url": address or None})
    return draft(call, typed=dict(form), prediction=api.predict(call, given))
