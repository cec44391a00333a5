"""The form that submits a link. A bookmarklet or a phone's share sheet fills it in."""

import json
import re

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import redirect, render
from functions.api.routes.insight import list_categories
from functions.api.routes.submissions import LinkIn, submit
from shared.core.records import MAX_TITLE_LENGTH

routes = page_routes()

_LINK = re.compile(r"https?://[^\s<>\"“”]+", re.IGNORECASE)


class Shared(BaseModel):
    """What a share sheet sends. Android puts the link in `text`, or sometimes in `title`."""

    url: str = ""
    text: str = ""
    title: str = ""


class LinkForm(BaseModel):
    url: str = ""
    title: str = ""
    category: str = ""


def _form(call: Call, **context: object) -> Response:
    page = json.dumps(f"{call.base_url}/submit?")
    bookmarklet = (
        f"javascript:void(location={page}"
        "+new URLSearchParams({url:location.href,title:document.title}))"
    )
    categories = list_categories(call).items
    return render(call, "submit.html", categories=categories, bookmarklet=bookmarklet, **context)


@routes.add("GET", "/submit", Access.READER)
def offer(call: Call, query: Shared) -> Response:
    """Only fills in the form, as any other site can send a reader here."""
    url = query.url.strip() or _link_in(query.text) or _link_in(query.title)
    title = " ".join(_LINK.sub("", query.title).split())[:MAX_TITLE_LENGTH]
    return _form(call, typed={"url": url, "title": title})


@routes.add("POST", "/submit", Access.READER)
@on_error_show(_form)
def submit_form(call: Call, form: LinkForm) -> Response:
    article_id, is_new = submit(call, LinkIn(**dict(form)))
    return redirect(call, f"/articles/{article_id}", done="submitted" if is_new else "known")


def _link_in(text: str) -> str:
    """The last link, as a quotation before it may hold others, without a sentence's punctuation."""
    link: str = next(reversed(_LINK.findall(text)), "").rstrip(".,;:!?")
    return link.removesuffix(")") if link.count(")") > link.count("(") else link
