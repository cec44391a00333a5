"""Turns thumbnails off and on. The choice is the browser's, so it needs no account and no read."""

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.http.cookies import pictures_cookie
from functions.api.pages.errors import page_routes
from functions.api.pages.rendering import own_path, redirect

routes = page_routes()


class PicturesForm(BaseModel):
    shown: bool
    back: str = "/"


@routes.add("POST", "/pictures", Access.ANYONE)
def choose_pictures(call: Call, form: PicturesForm) -> Response:
    return redirect(call, own_path(form.back), cookie=pictures_cookie(call, shown=form.shown))
