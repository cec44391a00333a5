"""The form that brings a reader's starred articles from another feed reader."""

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import render

routes = page_routes()


class StarsForm(BaseModel):
    stars: bytes = b""


@routes.add("GET", "/saved/import", Access.READER)
def offer(call: Call, **context: object) -> Response:
    return render(call, "stars.html", **context)


@routes.add("POST", "/saved/import", Access.READER)
@on_error_show(offer)
def upload(call: Call, form: StarsForm) -> Response:
    # Imported late, to keep numpy and the HTML parsers off the path of a plain list.
    from shared.services.personal.stars import upload_stars

    site = call.site
    export, imported = upload_stars(site.store, site.lists, call.signed_in, form.stars, call.now)
    return offer(call, export=export, imported=imported)
