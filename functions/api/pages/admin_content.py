"""Categories, hidden articles and the jobs."""

from urllib.parse import quote

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import redirect, render
from functions.api.routes import admin_content as api
from shared.core.errors import AlreadyExistsError
from shared.core.records import AUTO_CATEGORY, Body, category_key, is_stable_id

routes = page_routes()


class Named(BaseModel):
    name: str = ""


class NewName(Named):
    merge: bool = False


@routes.add("GET", "/admin", Access.ADMIN)
def administration(call: Call) -> Response:
    return redirect(call, "/admin/feeds")


@routes.add("GET", "/admin/articles", Access.ADMIN)
def articles(call: Call) -> Response:
    categories, hidden = api.list_all_categories(call).items, api.list_hidden(call).items
    return render(call, "admin/articles.html", categories=categories, hidden=hidden)


@routes.add("GET", "/admin/articles/{id}", Access.ADMIN)
def hidden_article(call: Call, id: str) -> Response:
    """A hidden article has no page among the others, so administrators read it here."""
    stored = call.site.store.articles
    article = stored.get_many([id] if is_stable_id(id) else []).get(id)
    if article is None or not article.hidden:
        return redirect(call, f"/articles/{quote(id)}")
    text = stored.bodies([id]).get(id, Body()).text or article.summary
    return render(call, "admin/hidden.html", article=article, paragraphs=text.splitlines())


@routes.add("POST", "/admin/articles/{id}", Access.ADMIN)
def moderate(call: Call, id: str, form: api.ArticleChange) -> Response:
    article = api.moderate(call, id, form)
    if form.hidden is None:
        done = "marked" if form.breaking else "unmarked"
        return redirect(call, f"/articles/{article.id}", done=done)
    return redirect(call, "/admin/articles", done="hidden" if form.hidden else "shown")


@routes.add("GET", "/admin/categories", Access.ADMIN)
def category(call: Call, query: Named, **context: object) -> Response:
    known = [item for item in api.list_all_categories(call).items if item.name != AUTO_CATEGORY]
    found = next(
        (item for item in known if category_key(item.name) == category_key(query.name)), None
    )
    if found is None:
        return redirect(call, "/admin/articles")
    others = [item for item in known if item is not found]
    return render(call, "admin/category.html", category=found, others=others, **context)


@routes.add("POST", "/admin/categories", Access.ADMIN)
@on_error_show(category)
def rename_category(call: Call, query: Named, form: NewName) -> Response:
    wanted = api.Renaming(old=query.name, new=form.name)
    names = (
        item.name for item in api.list_all_categories(call).items if item.name != AUTO_CATEGORY
    )
    others = set(map(category_key, names)) - {category_key(wanted.old)}
    if category_key(wanted.new) in others and not form.merge:
        raise AlreadyExistsError("Another category has that name. To join the two, use Merge.")
    is_merged = api.rename(call, wanted).is_merged
    return redirect(call, "/admin/articles", done="merged" if is_merged else "renamed")


@routes.add("GET", "/admin/jobs", Access.ADMIN)
def jobs(call: Call) -> Response:
    runs = {job.name: job for job in api.list_jobs(call).items}
    return render(call, "admin/jobs.html", runs=runs)
