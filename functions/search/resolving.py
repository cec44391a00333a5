"""Gives a query the meaning that it has on this site: its names of feeds and categories."""

from functions.search import documents
from functions.search.syntax import Clause, Option, Query, Role, parse
from shared.models.lists.filters import Filter
from shared.services.categories import present_name
from shared.services.lists import Lists
from shared.storage.store import Store

_CATEGORY = documents.category_tag("")


def resolved_query(store: Store, lists: Lists, text: str, now: int) -> Query:
    def resolved(option: Option) -> Option:
        if isinstance(option, str) and option.startswith(_CATEGORY):
            name = present_name(store, lists, option.removeprefix(_CATEGORY))
            return documents.category_tag(name)
        return option

    query = parse(text, now, lambda name: lists.feeds().named(name))
    query.clauses = [Clause(role, tuple(map(resolved, options))) for role, options in query.clauses]
    return query


def narrow(query: Query, wanted: Filter) -> None:
    """Adds a list's filters to a query. The index knows neither predictions nor what is unread."""
    if not (query.clauses or query.has_dates):
        return  # it matches nothing, while filters alone would match all that pass them
    tags = (
        wanted.category and documents.category_tag(wanted.category),
        wanted.feed and documents.feed_tag(wanted.feed),
        wanted.source and documents.site_tag(wanted.source),
    )
    query.clauses += [Clause(Role.FILTER, (tag,)) for tag in tags if tag]
    if wanted.after is not None:
        query.start_at(wanted.after + 1)
    if wanted.before is not None:
        query.end_before(wanted.before)
