"""`newsvane webhooks`: programs, chat rooms and phones that are told of new articles."""

from typing import TYPE_CHECKING, Annotated

import typer

from newsvane.terminal import AsJson, print_json, print_table, tell
from shared.core.errors import DeliveryError, InvalidInputError
from shared.core.times import system_clock

if TYPE_CHECKING:
    from shared.storage.store import Store

app = typer.Typer(no_args_is_help=True, help="Send new articles to a program, a chat or a phone.")

WebhookArgument = Annotated[str, typer.Argument(metavar="WEBHOOK", help="Its id, or its address.")]


@app.command()
def add(
    url: Annotated[
        str,
        typer.Argument(
            help="Your own endpoint, a Slack, Discord or Teams webhook, or ntfy://TOPIC."
        ),
    ],
    recommended: Annotated[
        bool, typer.Option("--recommended", help="Only what you are likely to vote for.")
    ] = False,
    category: Annotated[
        str | None, typer.Option("--category", "-c", help="Only this category.")
    ] = None,
    feed: Annotated[str | None, typer.Option(help="A feed's address, or its id.")] = None,
    source: Annotated[str | None, typer.Option(help="A site, such as example.org.")] = None,
    query: Annotated[
        str | None, typer.Option("--query", "-q", help="A search, of which every word is needed.")
    ] = None,
    min_predicted: Annotated[
        float | None, typer.Option(help="The least predicted score, from 0 to 100.")
    ] = None,
    min_votes: Annotated[
        int | None, typer.Option(help="Send an article when it reaches this many votes.")
    ] = None,
    breaking: Annotated[
        bool, typer.Option("--breaking", help="Send a story when it is marked as breaking.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Send articles that meet every filter, from now on. Adding it again changes nothing."""
    from shared.services.lists import Lists
    from shared.services.notifications.rules import Filters, add_rule
    from shared.services.subscriptions import find

    store = _store()
    filters = Filters(
        category=category,
        feed=find(store.feeds, feed).id if feed else None,
        source=source,
        query=query,
        min_predicted=min_predicted,
        recommended=recommended,
        min_votes=min_votes,
        breaking=breaking,
    )
    lists = Lists(store)
    added = add_rule(store, lists, url, filters, system_clock())
    if as_json:
        print_json(added.model_dump())
        return
    tell(f"{added.description} will be sent. Try it with `newsvane webhooks test {added.id}`.")
    if (recommended or min_predicted) and not lists.current().board.learned:
        tell("Predictions need a few votes first.")
    if added.secret:
        tell("This secret verifies its signatures:")
        print(added.secret)


@app.command("list")
def list_webhooks(as_json: AsJson = False) -> None:
    """Show each webhook, and how its deliveries are going."""
    from shared.services.lists import Lists
    from shared.services.notifications.rules import list_rules

    store = _store()
    rows = list_rules(store, Lists(store))
    if as_json:
        print_json([row.model_dump() for row in rows])
    elif rows:
        print_table(
            ["Id", "To", "Sends", "Status", "Waiting", "Error"],
            (
                [r.id, f"{r.service} {r.destination}", r.description, r.status, r.waiting, r.error]
                for r in rows
            ),
        )
    else:
        tell("No webhooks yet. Try `newsvane webhooks add URL --recommended`.")


@app.command()
def test(webhook: WebhookArgument) -> None:
    """Send a test message now. If it arrives, any back-off ends."""
    from shared.services.notifications.rules import send_test

    store = _store()
    if error := send_test(store, _find(store, webhook), system_clock()).error:
        raise DeliveryError(f"The test was not delivered. {error}")
    tell("Delivered.")


@app.command()
def log(webhook: WebhookArgument, as_json: AsJson = False) -> None:
    """Show the latest attempts to deliver."""
    from shared.services.notifications.rules import read_log

    store = _store()
    rows = read_log(store, _find(store, webhook), system_clock())
    if as_json:
        print_json([row.model_dump() for row in rows])
    else:
        print_table(
            ["Time", "Message", "Attempt", "Outcome", "Error"],
            ([r.time, r.title or r.type, r.attempt, r.outcome, r.error] for r in rows),
        )


@app.command()
def remove(webhook: WebhookArgument) -> None:
    """Stop sending, and drop the messages that are waiting."""
    from shared.services.notifications.rules import remove_rule

    store = _store()
    remove_rule(store, _find(store, webhook))
    tell("Removed.")


def _store() -> "Store":
    from newsvane.home import open_home

    store, _ = open_home()
    return store


def _find(store: "Store", id_or_address: str) -> str:
    found = [rule.id for rule in store.rules.all() if rule.destination.address == id_or_address]
    if len(found) > 1:
        raise InvalidInputError(
            f"Several webhooks have that address. Give one: {', '.join(found)}."
        )
    return found[0] if found else id_or_address
