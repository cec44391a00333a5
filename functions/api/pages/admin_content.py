"""Categories, hidden articles and the jobs."""

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import page_routes
from functions.api.pages.rendering import redirect, render
from functions.api.routes import admin_content as api

routes = page_routes()


@routes.add("GET", "/admin", Access.ADMIN)
def administration(call: Call) -> Response:
    return redirect(call, "/admin/feeds")


@routes.add("GET", "/admin/articles", Access.ADMIN)
def articles(call: Call) -> Response:
    categories, hidden = api.list_all_categories(call).items, api.list_hidden(call).items
    return render(call, "admin/articles.html", categories=categories, hidden=hidden)


@routes.add("POST", "/admin/articles/{id}", Access.ADMIN)
def moderate(call: Call, id: str, form: api.ArticleChange) -> Response:
    article = api.moderate(call, id, form)
    if form.hidden is None:
        done = "marked" if form.breaking else "unmarked"
        return redirect(call, f"/articles/{article.id}", done=done)
    return redirect(call, "/admin/articles", done="hidden" if form.hidden else "shown")


@routes.add("GET", "/admin/jobs", Access.ADMIN)
def jobs(call: Call) -> Response:
    runs = {job.name: job for job in api.list_jobs(call).items}
    return render(call, "admin/jobs.html", runs=runs)
