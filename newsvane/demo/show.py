"""Runs the demo, says what happened, and serves the result."""

import secrets
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from newsvane.demo.samples import Samples, load_samples
from newsvane.demo.simulation import DISLIKED, LIKED, READERS, Outcome, simulate
from newsvane.feed_server import serving_feeds
from newsvane.server import serve
from newsvane.terminal import print_table, tell
from shared.core.settings import Settings
from shared.runtime.jobs import Run
from shared.services.accounts.auth import Accounts
from shared.storage.readers.credentials import Kind
from shared.storage.store import open_embedded

_GUEST = "guest"
_PASSWORD_BYTES = 5  # short enough to type; sign-in attempts are rate-limited


def show(port: int) -> None:
    """Runs the demo and serves its site until interrupted, then deletes its data."""
    samples = load_samples()
    with (
        TemporaryDirectory(prefix="newsvane-demo-", ignore_cleanup_errors=True) as folder,
        serving_feeds() as feed_server,
    ):
        tell(
            f"{READERS} simulated readers follow {len(samples.outlets)} fictional outlets.\n"
            f"Most like {_listed(LIKED)}, and few like {_listed(DISLIKED)}.\n"
            "Newsvane is told none of this. It sees only the feeds and the votes."
        )
        community = throwaway_run(Path(folder, "community"))
        outcome = simulate(samples, feed_server, community, throwaway_run(Path(folder, "control")))
        _print_rankings(samples, outcome)
        invite = partial(_invite, *_add_guest(community), outcome.after[0].article.id)
        serve(community.store, community.settings, port, invite)


def throwaway_run(folder: Path) -> Run:
    """A Run on a store in `folder`. It ignores NEWSVANE_*, so the user's data is never touched."""
    return Run(open_embedded(folder), Settings(data_dir=folder, public=True, full_text=False))


def _print_rankings(samples: Samples, outcome: Outcome) -> None:
    subjects: dict[str | None, str] = {sample.url: sample.subject for sample in samples.articles}
    before = {listing.article.url: rank for rank, listing in enumerate(outcome.before, start=1)}
    print(f"\nToday's {len(before)} articles have no votes yet.\n")
    rows: list[tuple[object, ...]] = []
    for rank, listing in enumerate(outcome.before, start=1):
        rows.append((rank, listing.article.title, subjects[listing.article.url]))
    print_table(["#", "Title", "Subject"], rows, title="Before learning: newest first")
    rows = []
    for rank, listing in enumerate(outcome.after, start=1):
        url = listing.article.url
        rows.append((rank, before[url], listing.predicted, listing.article.title, subjects[url]))
    title = f"After learning from {outcome.votes} votes over {outcome.days} days"
    print_table(["#", "Was", "Predicted", "Title", "Subject"], rows, title=title)


def _add_guest(run: Run) -> tuple[str, str]:
    """Adds the guest, as an administrator to open every page. Returns its password and token."""
    accounts, password = Accounts(run.store, run.clock()), secrets.token_hex(_PASSWORD_BYTES)
    reader = accounts.register(_GUEST, password, accounts.invite_first_admin())
    return password, run.store.credentials.issue(reader.id, Kind.API, run.clock())


def _invite(password: str, token: str, article_id: str, url: str) -> None:
    print(
        "Try the API:\n\n"
        f"  curl '{url}/api/v1/articles?sort=predicted&limit=3'\n"
        f"  curl '{url}/api/v1/articles?category=science&sort=top'\n\n"
        f"  TOKEN={token}\n"
        f"  curl -X PUT {url}/api/v1/articles/{article_id}/vote \\\n"
        "    -H \"Authorization: Bearer $TOKEN\" -H 'Content-Type: application/json' \\\n"
        "    -d '{\"value\": 1}'\n\n"
        f"Read the front page at {url}/ (Ctrl+C stops it and deletes its data).\n"
        "To vote, get a list of your own and administer the site, sign in:\n\n"
        f"  Name      {_GUEST}\n"
        f"  Password  {password}\n",
        flush=True,
    )


def _listed(subjects: tuple[str, ...]) -> str:
    return f"{', '.join(subjects[:-1])} and {subjects[-1]}"
