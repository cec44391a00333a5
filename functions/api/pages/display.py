"""How lists look. The choices are the browser's, so they need no account and no read."""

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.http.cookies import compact_cookie, pictures_cookie
from functions.api.pages.errors import page_routes
from functions.api.pages.rendering import own_path, redirect

routes = page_routes()


class PicturesForm(BaseModel):
    shown: bool
    back: str = "/"


class LayoutForm(BaseModel):
    compact: bool
    back: str = "/"


@routes.add("POST", "/layout", Access.ANYONE)
def choose_layout(call: Call, form: LayoutForm) -> Response:
    return redirect(call, own_path(form.back), cookie=compact_cookie(call, compact=form.compact))


@routes.add("POST", "/pictures", Access.ANYONE)
def choose_pictures(call: Call, form: PicturesForm) -> Response:
    return redirect(call, own_path(form.back), cookie=pictures_cookie(call, shown=form.shown))
