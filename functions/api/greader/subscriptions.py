"""Routes for feeds and their folders. Only administrators see addresses or change anything."""

from functions.api.greader.items import home_page
from functions.api.greader.protocol import (
    API,
    FEED,
    LABEL,
    STARRED,
    Parameters,
    app_routes,
    as_json,
    as_text,
    stream_id,
)
from functions.api.greader.streams import open_sync
from functions.api.http import Access, Call, Response
from functions.api.http.app_access import icon_key
from functions.api.pages.icons import icon
from functions.api.routes.admin_feeds import import_list
from shared.core.errors import InvalidInputError
from shared.core.records import DEFAULT_CATEGORY, category_key
from shared.services import subscriptions
from shared.services.categories import rename_category
from shared.services.polls import poll_soon
from shared.storage.content.directory import public_feed
from shared.storage.content.feeds import Feed

routes = app_routes()
routes.add("GET", "/reader/icons/{id}/{version}", Access.APP_ICON)(icon)


@routes.add("GET", f"{API}/subscription/list", Access.APP)
def list_subscriptions(call: Call) -> Response:
    feeds = call.site.store.feeds.all() if call.signed_in.admin else ()
    addresses, key = {feed.id: feed.address for feed in feeds}, icon_key(call)
    listed = [
        {
            "id": FEED + feed.id,
            "title": feed.title,
            "categories": [_folder(feed.category)],
            # Apps need an address, and tell feeds apart by it.
            "url": addresses.get(feed.id) or f"{call.base_url}/reader/atom/{FEED}{feed.id}",
            "htmlUrl": home_page(call, feed),
            "iconUrl": f"{call.base_url}/reader{feed.icon_path}?key={key}" if feed.icon else "",
        }
        for feed in open_sync(call).feeds.values()
    ]
    return as_json({"subscriptions": listed})


@routes.add("GET", f"{API}/tag/list", Access.APP)
def list_tags(call: Call) -> Response:
    return as_json({"tags": [{"id": STARRED}, *map(_folder, open_sync(call).folders)]})


@routes.add("POST", f"{API}/subscription/quickadd", Access.APP_ADMIN)
def quick_add(call: Call) -> Response:
    feed = _subscribe(call, Parameters(call).required("quickadd"), DEFAULT_CATEGORY)
    found = {"streamId": FEED + feed.id, "streamName": public_feed(feed).title}
    return as_json({"numResults": 1, "query": feed.address, **found})


@routes.add("POST", f"{API}/subscription/edit", Access.APP_ADMIN)
def edit_subscription(call: Call) -> Response:
    feeds, sent = call.site.store.feeds, Parameters(call)
    action, named = sent.required("ac"), sent.required("s").removeprefix(FEED)
    category = _category(sent.required("a")) if sent.text("a") else None
    if action == "unsubscribe":
        for stream in sent.streams("s"):
            feeds.remove(subscriptions.find(feeds, stream.removeprefix(FEED)).id)
        return as_text()
    if action == "subscribe":
        feed = _subscribe(call, named, category or DEFAULT_CATEGORY)
    elif action == "edit":
        feed = subscriptions.find(feeds, named)
    else:
        raise InvalidInputError("The parameter ac must be subscribe, edit or unsubscribe.")
    if category is None and LABEL + feed.subscription.category in sent.streams("r"):
        category = DEFAULT_CATEGORY
    # Capy Reader sends the title with every move, which must not make it a name of our own.
    name = None if sent.text("t") == public_feed(feed).title else sent.text("t")
    subscriptions.edit(feeds, feed.id, name=name, category=category)
    return as_text()


@routes.add("POST", f"{API}/subscription/import", Access.APP_ADMIN)
def import_subscriptions(call: Call) -> Response:
    opml = call.request.raw_body
    assert isinstance(opml, bytes)
    import_list(call, opml)
    return as_text()


@routes.add("POST", f"{API}/rename-tag", Access.APP_ADMIN)
def rename_tag(call: Call) -> Response:
    sent = Parameters(call)
    old, new = _category(sent.required("s")), _category(sent.required("dest"))
    rename_category(call.site.store, old, new)
    return as_text()


@routes.add("POST", f"{API}/disable-tag", Access.APP_ADMIN)
def disable_tag(call: Call) -> Response:
    """The folder's feeds move to the default category."""
    feeds, folder = call.site.store.feeds, category_key(_category(Parameters(call).required("s")))
    for feed in feeds.all():
        if category_key(feed.subscription.category) == folder:
            subscriptions.edit(feeds, feed.id, category=DEFAULT_CATEGORY)
    return as_text()


def _subscribe(call: Call, address: str, category: str) -> Feed:
    store, address = call.site.store, address.removeprefix(FEED)
    feed = subscriptions.subscribe(store.feeds, address, category, clock=call.site.clock).feed
    poll_soon(store.queue, [feed])
    return feed


def _folder(category: str) -> dict[str, str]:
    return {"id": LABEL + category, "label": category, "type": "folder"}


def _category(sent: str) -> str:
    if not (label := stream_id(sent)).startswith(LABEL):
        raise InvalidInputError(f"A folder's id starts with {LABEL}.")
    return label.removeprefix(LABEL)
