"""`newsvane feeds`: subscriptions."""

import sys
from importlib.resources import files
from typing import TYPE_CHECKING, Annotated

import typer

from newsvane.terminal import AsJson, inert, print_json, print_table, tell
from shared.core.errors import InvalidInputError
from shared.core.times import system_clock

if TYPE_CHECKING:
    from shared.storage.content.feeds import Feeds

app = typer.Typer(no_args_is_help=True, help="Subscribe to feeds, and see how each is doing.")

FeedArgument = Annotated[str, typer.Argument(metavar="FEED", help="The feed's address, or its id.")]
_NEXT_STEP = "`newsvane run` or `newsvane serve` brings in the articles."


@app.command()
def add(
    url: Annotated[str, typer.Argument(help="The address of a feed, or of a site that has one.")],
    category: Annotated[
        str,
        typer.Option("--category", "-c", help="Where its articles go; auto sorts them by topic."),
    ] = "general",
) -> None:
    """Subscribe to a feed. Adding it again changes nothing."""
    from shared.services.subscriptions import subscribe

    feed, is_new, trouble = subscribe(_feeds(create=True), url, category)
    if not is_new:
        tell(f"Already subscribed, in {feed.subscription.category}; nothing changed.")
    elif trouble:
        tell(f"Subscribed, in {feed.subscription.category}, but it cannot be read now. {trouble}")
        tell("It will be tried again; `newsvane feeds list` shows how that goes.")
    else:
        if feed.state.location:
            tell(f"Found its feed at {feed.address}")
        tell(f"Subscribed, in {feed.subscription.category}. {_NEXT_STEP}")


@app.command("import")
def import_list(
    file: Annotated[
        typer.FileBinaryRead | None,
        typer.Argument(help="An OPML file, as feed readers export; - reads standard input."),
    ] = None,
    starter: Annotated[
        bool, typer.Option("--starter", help="Take a built-in list of well-known news feeds.")
    ] = False,
) -> None:
    """Subscribe to the feeds of an OPML list. Folders become categories; nothing is fetched."""
    from shared.feeds.opml import MAX_BYTES, read_opml

    if starter == (file is not None):
        raise InvalidInputError("Give either an OPML file or --starter.")
    built_in = files("shared.feeds") / "starter.opml"
    offered, faults = read_opml(file.read(MAX_BYTES + 1) if file else built_in.read_bytes())
    for fault in faults:
        tell(f"Left out: {fault}")
    if not offered:
        raise InvalidInputError("The list holds no feed addresses.")
    added = _feeds(create=True).add(offered)
    tell(f"Feeds added: {len(added)}. Already there: {len(offered) - len(added)}. {_NEXT_STEP}")


@app.command()
def export() -> None:
    """Print the subscriptions as OPML, with a folder for each category."""
    from shared.services.subscriptions import export_list

    sys.stdout.buffer.write(export_list(_feeds()))


@app.command("list")
def list_feeds(as_json: AsJson = False) -> None:
    """Show each feed, when it was last polled, and what went wrong if anything did."""
    from shared.services.subscriptions import health, rests

    feeds = _feeds()
    resting = rests(feeds, system_clock())
    rows = sorted(
        (health(feed, resting) for feed in feeds.all()),
        key=lambda r: (r["category"].casefold(), r["url"]),
    )
    if as_json:
        print_json(rows)
    elif rows:
        print_table(
            ["Category", "Title", "Address", "Polled", "Status", "Error"],
            (
                [r["category"], r["title"], r["url"], r["last_polled"], r["status"], r["error"]]
                for r in rows
            ),
        )
    else:
        tell("No feeds yet. Try `newsvane feeds add URL` or `newsvane feeds import --starter`.")


@app.command()
def pause(feed: FeedArgument) -> None:
    """Stop polling a feed, until it is resumed."""
    feeds, feed_id = _find(feed)
    feeds.pause(feed_id)
    tell("Paused. `newsvane feeds resume` takes it up again.")


@app.command()
def resume(feed: FeedArgument) -> None:
    """Poll a paused feed again."""
    feeds, feed_id = _find(feed)
    feeds.resume(feed_id)
    tell(f"Resumed. {_NEXT_STEP}")


@app.command()
def retry(feed: FeedArgument) -> None:
    """Make a feed due now, even if it is backing off or has retired."""
    from shared.services.subscriptions import health, rests

    feeds, feed_id = _find(feed)
    retried = health(feeds.retry(feed_id), rests(feeds, system_clock()))
    if retried["status"] == "paused":
        tell("It is paused; see `newsvane feeds resume`.")
    elif until := retried["resting_until"]:
        tell(f"Its site has asked for a rest, so it will be read after {until}.")
    else:
        tell(f"Due now. {_NEXT_STEP}")


@app.command()
def rename(
    feed: FeedArgument,
    name: Annotated[str, typer.Argument(help='What readers see; "" gives back its own title.')],
) -> None:
    """Give a feed a name of your own."""
    from shared.services.subscriptions import edit

    renamed = edit(*_find(feed), name=name).feed
    tell(f"It is now called {inert(renamed.title or 'by its own title')}.")


@app.command()
def move(
    feed: FeedArgument,
    category: Annotated[
        str | None, typer.Option("--category", "-c", help="Where its articles go, old and new.")
    ] = None,
    url: Annotated[str | None, typer.Option(help="Its new address.")] = None,
) -> None:
    """Move a feed to another category or address. No article comes twice."""
    from shared.services.subscriptions import edit

    if category is None and url is None:
        raise InvalidInputError("Give --category, --url or both.")
    moved, _, trouble = edit(*_find(feed), category=category, url=url)
    tell(f"It is now {moved.address}, in {moved.subscription.category}.")
    if trouble:
        tell(f"It cannot be read now. {trouble}")


@app.command("full-text")
def full_text(
    feed: FeedArgument,
    fetched: Annotated[bool, typer.Option("--on/--off", help="Fetch its teasers' pages, or not.")],
) -> None:
    """Turn full text on or off for a feed's future articles."""
    feeds, feed_id = _find(feed)
    feeds.set_full_text(feed_id, is_on=fetched)
    tell(f"Full text is {'on' if fetched else 'off'} for its future articles.")


@app.command()
def remove(feed: FeedArgument) -> None:
    """Unsubscribe from a feed. Its articles and their votes stay."""
    feeds, feed_id = _find(feed)
    feeds.remove(feed_id)
    tell("Unsubscribed. Its articles stay.")


def _feeds(*, create: bool = False) -> "Feeds":
    from newsvane.home import open_home

    store, _ = open_home(create=create)
    return store.feeds


def _find(address_or_id: str) -> tuple["Feeds", str]:
    from shared.services.subscriptions import find

    feeds = _feeds()
    return feeds, find(feeds, address_or_id).id
