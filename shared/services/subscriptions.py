"""Subscribing to feeds, finding and exporting them, and reporting their health."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypedDict

from msgspec.structs import replace

from shared.core.errors import FeedError, InvalidInputError, NoFeedOnPageError, NotFoundError
from shared.core.records import DEFAULT_CATEGORY, clean_name, is_stable_id
from shared.core.times import Clock, system_clock, to_iso
from shared.net.addresses import is_private_now
from shared.net.links import feed_address
from shared.net.sites import domain_of
from shared.storage.content.directory import gives_away_address
from shared.storage.content.feeds import Feed, Feeds, Subscription
from shared.storage.content.probes import Probe

# Timeout for a new feed's test fetch: a user is waiting, and API Gateway gives up after 30 seconds.
_PROBE_SECONDS = 8

Status = Literal["new", "ok", "failing", "paused", "retired"]


class Subscribed(NamedTuple):
    feed: Feed
    is_new: bool
    trouble: str | None = None  # the error, if the feed's test fetch failed


class Health(TypedDict):
    """A feed's polling status. For administrators only, as its URL can hold a secret."""

    id: str
    url: str
    category: str
    title: str | None
    name: str | None
    status: Status
    error: str | None
    failures: int
    last_polled: str | None
    last_success: str | None
    next_poll: str | None
    resting_until: str | None
    interval: int  # seconds
    full_text: bool


def subscribe(
    feeds: Feeds, typed: str, category: str = DEFAULT_CATEGORY, *, clock: Clock = system_clock
) -> Subscribed:
    """Subscribes to a feed by its URL or its site's. The feed is added even if the fetch fails."""
    url, category = feed_address(typed), clean_name(category, "category")
    if known := feeds.at(url):
        return Subscribed(known, is_new=False)
    location, trouble = _probe(feeds, url, clock)
    if location and (known := feeds.at(location)):
        return Subscribed(known, is_new=False)
    added = feeds.add([Subscription(url, category)], location=location, is_private=is_private_now)
    return Subscribed(find(feeds, url), bool(added), trouble)


def edit(
    feeds: Feeds,
    feed_id: str,
    *,
    name: str | None = None,
    category: str | None = None,
    url: str | None = None,
    clock: Clock = system_clock,
) -> Subscribed:
    """Changes what is not None. A new address is tried as a new feed's is."""
    feed, location, trouble = feeds.get(feed_id), None, None
    if name and name.strip() and gives_away_address(feed, clean_name(name, "feed")):
        raise InvalidInputError("Every reader sees a feed's name, so it cannot quote its address.")
    if category is not None:
        category = clean_name(category.strip() or DEFAULT_CATEGORY, "category")
    if url is not None:
        url = feed_address(url)
        location, trouble = _probe(feeds, url, clock)
    if url is not None or category is not None:
        feed = feeds.move(feed_id, category=category, url=url, location=location)
    if name is not None:
        feed = feeds.rename(feed_id, name)
    return Subscribed(feed, is_new=False, trouble=trouble)


def rests(feeds: Feeds, now: int) -> dict[str, int]:
    """Until when each site that has asked for a rest is left alone, even by "Read now"."""
    return {site: rest.until for site, rest in feeds.back_offs().items() if rest.is_in_force(now)}


def find(feeds: Feeds, address_or_id: str) -> Feed:
    if is_stable_id(address_or_id):
        return feeds.get(address_or_id)
    if feed := feeds.at(feed_address(address_or_id)):
        return feed
    raise NotFoundError("No feed has that address. See `newsvane feeds list`.")


def export_list(feeds: Feeds) -> bytes:
    """OPML, with each feed's present address and title."""
    # Imported here, so that listing feeds loads no parser.
    from shared.feeds.opml import write_opml

    return write_opml(
        replace(feed.subscription, url=feed.address, title=feed.title) for feed in feeds.all()
    )


def health(feed: Feed, resting: Mapping[str, int] = {}) -> Health:
    """`resting` is from rests()."""
    rest = resting.get(domain_of(feed.address), 0)
    state, status = feed.state, _status(feed)
    due = max(state.due, rest)
    is_planned = due and status not in ("paused", "retired")
    return Health(
        id=feed.id,
        url=feed.address,
        category=feed.subscription.category,
        title=feed.title or None,
        name=feed.subscription.name or None,
        status=status,
        error=state.error,
        failures=state.failures,
        last_polled=to_iso(state.polled_at) if state.polled_at else None,
        last_success=to_iso(state.succeeded_at) if state.succeeded_at else None,
        next_poll=to_iso(due) if is_planned else None,
        resting_until=to_iso(rest) if rest else None,
        interval=state.interval,
        full_text=feed.subscription.full_text,
    )


def _status(feed: Feed) -> Status:
    if feed.subscription.paused:
        return "paused"
    if feed.state.retired:
        return "retired"
    return "failing" if feed.state.failures else "ok" if feed.state.polled_at else "new"


def _probe(feeds: Feeds, url: str, clock: Clock) -> tuple[str | None, str | None]:
    """Fetches a feed for its first poll. Returns its address, if not `url`, and any error."""
    # Imported here, so that listing feeds loads no parser.
    from shared.feeds.discovery import fetch_feed, looks_like_feed
    from shared.feeds.parsing import parse_feed

    try:
        response = fetch_feed(url, given=url, seconds=_PROBE_SECONDS)
        got = response.download
        assert got is not None
        with got.file as file:
            parse_feed(content := file.read(), got.url, got.content_type)
    except FeedError as error:
        # If the URL looks like a feed's, an HTML page is probably an outage notice, so accept it.
        if isinstance(error, NoFeedOnPageError) and not looks_like_feed(url):
            raise InvalidInputError(f"{error} Look on the site for its feed's address.") from None
        return None, str(error)
    probe = Probe(
        content, got.url, got.content_type, got.digest, response.etag, response.last_modified
    )
    feeds.probes.keep(response.lasting_url, probe, clock())
    return (None if response.lasting_url == url else response.lasting_url), None
